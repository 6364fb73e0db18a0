// Give an answer its nodes, and assemble them. A relationship names its ends by their position in $nodes.
MATCH (answer:Answer {model: $model, id: $id})
UNWIND $nodes AS row
CREATE (answer)-[:HAS]->(node:$(row[0]))
SET node = row[1], node.model = $model
WITH collect(node) AS nodes
CALL (nodes) {
  UNWIND $relationships AS row
  WITH row, nodes[row[0]] AS start, nodes[row[2]] AS end
  CREATE (start)-[relationship:$(row[1])]->(end)
  SET relationship = row[3]
}
RETURN CASE WHEN $identify THEN [node IN nodes | elementId(node)] END AS elements
