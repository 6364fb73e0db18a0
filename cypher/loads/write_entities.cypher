// Store entities, and return their ids in order. `since` is the first tick at which a fact names one.
// A load never changes an earlier load's entity, so an earlier tick for one goes on an edge, and is taken back with it.
MATCH (:CausalModel {model: $model})<-[:INTO]-(load:Load {number: $load})
UNWIND range(0, size($name) - 1) AS i
MERGE (entity:Entity {model: $model, type: $type[i], name: $name[i]})
ON CREATE SET entity.load = $load, entity.since = $since[i]
FOREACH (_ IN CASE WHEN $since[i] < entity.since AND entity.load = $load THEN [1] ELSE [] END |
  SET entity.since = $since[i]
)
FOREACH (_ IN CASE WHEN $since[i] < entity.since AND entity.load < $load THEN [1] ELSE [] END |
  MERGE (load)-[earlier:BACKDATES]->(entity)
  SET earlier.since = CASE WHEN earlier.since < $since[i] THEN earlier.since ELSE $since[i] END
)
WITH i, entity ORDER BY i
RETURN collect(elementId(entity)) AS ids
