// What is stated of a state, or of its start or its end, between two ticks? No row if it is more than $limit facts.
// They come in the order of their loads, since a later load's reading corrects one for the very same time.
CALL () {
  MATCH (n:Event {model: $model, predicate: $predicate})
  USING INDEX SEEK n:Event(model, predicate, tick)
  WHERE $first <= n.tick <= $last AND n.load <= $published
  RETURN n, true AS holds
  UNION ALL
  MATCH (n:NonEvent {model: $model, predicate: $predicate})
  USING INDEX SEEK n:NonEvent(model, predicate, tick)
  WHERE $first <= n.tick <= $last AND n.load <= $published
  RETURN n, false AS holds
}
WITH n, holds LIMIT $limit + 1
WITH n.args AS args, n.tick AS tick, holds, [n.end, n.moment] AS rest ORDER BY n.load
WITH collect(args) AS rows, collect(tick) AS ticks, collect(holds) AS holds, collect(rest) AS rests
WHERE size(rows) <= $limit
RETURN [position IN range(0, $arity - 1) | [row IN rows | row[position]]] AS args, ticks, holds,
  [rest IN rests | rest[0]] AS ends, [rest IN rests | rest[1]] AS moments,
  EXISTS { (:CausalModel {model: $model})<-[:INTO]-(:Load {number: $published, state: 'published'}) } AS current
