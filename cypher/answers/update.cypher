// Change some of an answer's properties.
MATCH (answer:Answer {model: $model, id: $id})
SET answer += $properties
