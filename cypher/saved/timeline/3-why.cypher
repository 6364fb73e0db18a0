// What led to its latest event?
// Or to the one whose text is `event`. It needs a trace, and goes up to eight causes back.
MATCH (model:CausalModel {model: $model})<-[:ABOUT]-(:Answer {command: 'trace', complete: true})
MATCH (predicate:Predicate {model: $model}) WHERE predicate.name IS NOT NULL
UNWIND predicate.types AS type
WITH DISTINCT model.published_load AS published, type
MATCH (entity:Entity {model: $model, type: type, name: $entity})
USING INDEX SEEK entity:Entity(model, type, name)
WHERE entity.load <= published
MATCH (entity)<-[:ARG]-(event)
WHERE 'Event' IN labels(event) AND coalesce(event.load, 0) <= published AND $event IN ['', event.text]
WITH event ORDER BY event.tick DESC LIMIT 1
MATCH (event)<-[:CAUSES*0..8]-(cause)
WITH DISTINCT cause LIMIT 60
RETURN cause, [path = (cause)<-[:CAUSES]-() | path][..20] AS causes
