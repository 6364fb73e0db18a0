// Which facts, true or false, has a static predicate? No row if they are more than $limit.
CALL () {
  MATCH (n:StaticFact {model: $model, predicate: $predicate})
  USING INDEX SEEK n:StaticFact(model, predicate, args)
  WHERE n.args IS NOT NULL AND n.load <= $published
  RETURN n.args AS args, true AS holds
  UNION ALL
  MATCH (n:StaticNonFact {model: $model, predicate: $predicate})
  USING INDEX SEEK n:StaticNonFact(model, predicate, args)
  WHERE n.args IS NOT NULL AND n.load <= $published
  RETURN n.args AS args, false AS holds
}
WITH args, holds LIMIT $limit + 1
WITH collect(args) AS rows, collect(0) AS ticks, collect(holds) AS holds
WHERE size(rows) <= $limit
RETURN [position IN range(0, $arity - 1) | [row IN rows | row[position]]] AS args, ticks, holds,
  EXISTS { (:CausalModel {model: $model})<-[:INTO]-(:Load {number: $published, state: 'published'}) } AS current
