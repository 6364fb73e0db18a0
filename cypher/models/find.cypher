// What is stored under this name?
MATCH (model:CausalModel {model: $model})
RETURN model {.*} AS model
