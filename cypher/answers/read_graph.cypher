// What are an answer's nodes, and the relationships among them?
MATCH (answer:Answer {model: $model, id: $id})
WITH COLLECT { MATCH (answer)-[:HAS]->(node) RETURN node ORDER BY node.number } AS nodes
RETURN [node IN nodes | [elementId(node), labels(node), node {.*, time: toString(node.time)}]] AS nodes,
  COLLECT {
    UNWIND nodes AS start
    MATCH (start)-[link]->(end)
    RETURN [elementId(start), type(link), elementId(end), properties(link)]
  } AS relationships
