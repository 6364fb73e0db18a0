// What are the latest facts?
MATCH (model:CausalModel {model: $model})
MATCH (predicate:Predicate {model: $model}) WHERE predicate.name IS NOT NULL
CALL (model, predicate) {
  MATCH (event:Event {model: $model, predicate: predicate.name})
  USING INDEX SEEK event:Event(model, predicate, tick)
  WHERE event.tick IS NOT NULL AND event.load <= model.published_load
  RETURN event ORDER BY event.model DESC, event.predicate DESC, event.tick DESC LIMIT 50
}
WITH event ORDER BY event.tick DESC LIMIT 50
RETURN event.text AS event, event.load AS load
