// Delete the model's own node, once nothing else of it is left.
MATCH (model:CausalModel {model: $model})
DETACH DELETE model
