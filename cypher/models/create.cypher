// Claim a name. `created` is false if another client got there first.
MERGE (model:CausalModel {model: $model})
ON CREATE SET model.name = $model, model.revision = 0, model.published_load = 0
RETURN model.revision = 0 AS created
