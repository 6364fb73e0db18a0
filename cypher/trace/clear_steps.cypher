// Remove some of the earlier trace's steps.
MATCH (:Answer {model: $model, id: $id})-[:HAS]->(step)
WITH step LIMIT $size
DETACH DELETE step
RETURN count(*) AS deleted
