// What happened to this entity?
// Its latest 100 events, with those that the trace hypothesises.
MATCH (model:CausalModel {model: $model})
MATCH (predicate:Predicate {model: $model}) WHERE predicate.name IS NOT NULL
UNWIND predicate.types AS type
WITH DISTINCT model.published_load AS published, type
MATCH (entity:Entity {model: $model, type: type, name: $entity})
USING INDEX SEEK entity:Entity(model, type, name)
WHERE entity.load <= published
MATCH (entity)<-[:ARG]-(event:Event|NonEvent|Step)
WHERE event.load <= published OR (event:Step AND event.impact IS NOT NULL)
WITH DISTINCT event ORDER BY event.tick DESC LIMIT 100
RETURN event.text AS event, CASE WHEN event:Hypothesised THEN 'hypothesised' ELSE 'observed' END AS status,
  COLLECT { MATCH (event)-[link:ROOTED_IN]->(root) RETURN root.text ORDER BY link.share DESC LIMIT 1 }[0] AS main_root
