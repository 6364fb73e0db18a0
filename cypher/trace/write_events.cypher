// Give some events their impact, and say where each is, for the edges that follow.
// The change of a state may be stated by several facts, of which the first serves, or by none, which gives null.
UNWIND range(0, size($ticks) - 1) AS at
WITH at, $predicates[at] AS predicate, $args[at] AS args, $ticks[at] AS tick
OPTIONAL CALL (predicate, args, tick) {
  MATCH (event:Event {model: $model, predicate: predicate, args: args, tick: tick})
  USING INDEX SEEK event:Event(model, predicate, args, tick)
  WHERE event.load <= $published
  RETURN event LIMIT 1
}
SET event.impact = $impact[at], event.unexplained = $unexplained[at], event.unlisted = $unlisted[at]
FOREACH (_ IN CASE WHEN $is_root[at] THEN [1] ELSE [] END | SET event:Root)
RETURN [one IN collect([elementId(event)]) | one[0]] AS elements
