// Store an answer. It is stale at once if the model changed while it was worked out.
MATCH (model:CausalModel {model: $model})
CREATE (answer:Answer)-[:ABOUT]->(model)
SET answer = $properties, answer.model = $model, answer.id = $id, answer.created = datetime(),
  answer.stale = $revision IS NOT NULL
    AND (model.stale OR model.revision <> $revision OR model.digest <> $digest)
