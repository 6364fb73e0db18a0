// Which formulas explain the most?
// Over the latest 5,000 observed events of each predicate, and 30,000 in all. It needs a trace.
MATCH (model:CausalModel {model: $model})<-[:ABOUT]-(:Answer {command: 'trace', complete: true})
MATCH (predicate:Predicate {model: $model}) WHERE predicate.name IS NOT NULL
CALL (model, predicate) {
  MATCH (event:Event {model: $model, predicate: predicate.name})
  USING INDEX SEEK event:Event(model, predicate, tick)
  WHERE event.tick IS NOT NULL AND coalesce(event.load, 0) <= model.published_load
  RETURN event ORDER BY event.model DESC, event.predicate DESC, event.tick DESC LIMIT 5000
}
WITH event LIMIT 30000
MATCH (event)<-[link:CAUSES]-()
RETURN link.formula AS formula, round(sum(link.share), 2) AS events_explained
ORDER BY events_explained DESC LIMIT 50
