// How many constants of a type has some fact named by tick $until, and, if they are to be listed, which?
MATCH (entity:Entity {model: $model, type: $type})
USING INDEX SEEK entity:Entity(model, type, name)
WHERE entity.name IS NOT NULL AND entity.load <= $published AND (
  entity.since <= $until
  OR EXISTS { (entity)<-[earlier:BACKDATES]-(load:Load) WHERE load.number <= $published AND earlier.since <= $until }
)
WITH count(*) AS count, collect(CASE WHEN $listed THEN entity.name END) AS names
RETURN count, names,
  EXISTS { (:CausalModel {model: $model})<-[:INTO]-(:Load {number: $published, state: 'published'}) } AS current
