// Which recent events does no formula explain?
// Among the latest 500 events of each predicate, those that owe at least half to their prior.
MATCH (model:CausalModel {model: $model})<-[:ABOUT]-(:Answer {command: 'trace', complete: true})
MATCH (predicate:Predicate {model: $model}) WHERE predicate.name IS NOT NULL
CALL (model, predicate) {
  MATCH (event:Event {model: $model, predicate: predicate.name})
  USING INDEX SEEK event:Event(model, predicate, tick)
  WHERE event.tick IS NOT NULL AND coalesce(event.load, 0) <= model.published_load
  RETURN event ORDER BY event.model DESC, event.predicate DESC, event.tick DESC LIMIT 500
}
WITH event LIMIT 30000
WITH event WHERE event.unexplained >= 0.5
WITH event ORDER BY event.tick DESC LIMIT 50
RETURN event.text AS event, round(event.unexplained, 2) AS unexplained, round(event.impact, 2) AS impact
