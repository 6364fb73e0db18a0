// Delete a batch of the nodes that a model's answers own.
MATCH (answer:Answer {model: $model})-[:HAS]->(n)
WHERE answer.id IS NOT NULL
WITH n LIMIT $size
DETACH DELETE n
RETURN count(*) AS deleted
