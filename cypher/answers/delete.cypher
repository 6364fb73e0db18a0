// Remove an answer and all that it owns.
MATCH (answer:Answer {model: $model, id: $id})
CALL (answer) {
  MATCH (answer)-[:HAS]->(owned)
  DETACH DELETE owned
}
DETACH DELETE answer
