// Which events of a predicate, true or false, lie between two ticks? No row if they are more than $limit.
CALL () {
  MATCH (n:Event {model: $model, predicate: $predicate})
  USING INDEX SEEK n:Event(model, predicate, tick)
  WHERE $first <= n.tick <= $last AND n.load <= $published
  RETURN n.args AS args, n.tick AS tick, true AS holds
  UNION ALL
  MATCH (n:NonEvent {model: $model, predicate: $predicate})
  USING INDEX SEEK n:NonEvent(model, predicate, tick)
  WHERE $first <= n.tick <= $last AND n.load <= $published
  RETURN n.args AS args, n.tick AS tick, false AS holds
}
WITH args, tick, holds LIMIT $limit + 1
WITH collect(args) AS rows, collect(tick) AS ticks, collect(holds) AS holds
WHERE size(rows) <= $limit
RETURN [position IN range(0, $arity - 1) | [row IN rows | row[position]]] AS args, ticks, holds,
  EXISTS { (:CausalModel {model: $model})<-[:INTO]-(:Load {number: $published, state: 'published'}) } AS current
