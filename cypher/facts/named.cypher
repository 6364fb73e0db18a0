// Which of these constants of a type has some fact named by tick $until?
UNWIND $names AS name
MATCH (entity:Entity {model: $model, type: $type, name: name})
USING INDEX SEEK entity:Entity(model, type, name)
WHERE entity.load <= $published AND (
  entity.since <= $until
  OR EXISTS { (entity)<-[earlier:BACKDATES]-(load:Load) WHERE load.number <= $published AND earlier.since <= $until }
)
WITH collect(name) AS names
RETURN names,
  EXISTS { (:CausalModel {model: $model})<-[:INTO]-(:Load {number: $published, state: 'published'}) } AS current
