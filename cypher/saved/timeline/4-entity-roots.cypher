// Which root causes lie behind its events?
// Over its latest 1,000 events. It needs a trace.
MATCH (model:CausalModel {model: $model})<-[:ABOUT]-(:Answer {command: 'trace', complete: true})
MATCH (predicate:Predicate {model: $model}) WHERE predicate.name IS NOT NULL
UNWIND predicate.types AS type
WITH DISTINCT model.published_load AS published, type
MATCH (entity:Entity {model: $model, type: type, name: $entity})
USING INDEX SEEK entity:Entity(model, type, name)
WHERE entity.load <= published
MATCH (entity)<-[:ARG]-(event) WHERE 'Event' IN labels(event) AND coalesce(event.load, 0) <= published
WITH DISTINCT event ORDER BY event.tick DESC LIMIT 1000
MATCH (event)-[link:ROOTED_IN]->(root)
RETURN root.text AS root, root:Hypothesised AS hypothesised, round(sum(link.share), 2) AS events
ORDER BY events DESC LIMIT 25
