// Lock the model against changes while an answer is stored. Is the earlier answer to this question current and proven?
MATCH (model:CausalModel {model: $model})
SET model.name = model.name
WITH model
WHERE model.digest IS NOT NULL
OPTIONAL MATCH (answer:Answer {model: $model, id: $id})
RETURN coalesce(answer.proven AND NOT answer.stale, false) AS proven
