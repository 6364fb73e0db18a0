// Give some events their impact, and say where each is, for the edges that follow.
UNWIND range(0, size($ticks) - 1) AS at
WITH at, $predicates[at] AS predicate, $args[at] AS args, $ticks[at] AS tick
MATCH (event:Event {model: $model, predicate: predicate, args: args, tick: tick})
USING INDEX SEEK event:Event(model, predicate, args, tick)
SET event.impact = $impact[at], event.unexplained = $unexplained[at], event.unlisted = $unlisted[at]
FOREACH (_ IN CASE WHEN $is_root[at] THEN [1] ELSE [] END | SET event:Root)
RETURN collect(elementId(event)) AS elements
