// Remove an answer, and name all that it owned.
MATCH (answer:Answer {model: $model, id: $id})
WITH answer, COLLECT { MATCH (answer)-[:HAS]->(owned) RETURN elementId(owned) } AS elements
DETACH DELETE answer
RETURN elements
