// Add nodes to a model, owned by an answer if one is named, and assemble them.
// A relationship names its ends by their position among the new nodes and then the `$earlier` ones.
OPTIONAL MATCH (answer:Answer {model: $model, id: $id})
CALL (answer) {
  UNWIND $nodes AS row
  CREATE (node:$(row[0]))
  SET node = row[1], node.model = $model
  FOREACH (_ IN CASE WHEN answer IS NULL THEN [] ELSE [1] END | CREATE (answer)-[:HAS]->(node))
  RETURN collect(node) AS created
}
WITH created, created + COLLECT { UNWIND $earlier AS element MATCH (node) WHERE elementId(node) = element RETURN node } AS joined
WITH created, [node IN joined | node] AS nodes
CALL (nodes) {
  UNWIND $relationships AS row
  WITH row, nodes[row[0]] AS start, nodes[row[2]] AS end
  CREATE (start)-[relationship:$(row[1])]->(end)
  SET relationship = row[3]
}
RETURN [node IN created | elementId(node)] AS elements
