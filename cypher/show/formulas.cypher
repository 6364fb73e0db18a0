// What is a causal logic model's graph? Its predicates and formulas, each with the edges into it.
CALL () {
  MATCH (node:Predicate {model: $model}) WHERE node.name IS NOT NULL RETURN node
  UNION ALL
  MATCH (node:Formula {model: $model}) RETURN node
}
WITH node ORDER BY node:Formula, node.number
RETURN elementId(node) AS element, labels(node) AS labels, properties(node) AS properties,
  [(node)<-[link:CONDITION_OF|PRODUCES|INHIBITS|CHANGES]-(other) | [elementId(other), type(link), properties(link)]] AS links
