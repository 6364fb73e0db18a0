// Give the lease up, unless another holder has taken it. The first SET locks the node before it is read.
MATCH (model:CausalModel {model: $model})
SET model.locked = true
REMOVE model.locked
WITH model, model.lease = $token AS ours
WHERE ours
REMOVE model.lease, model.lease_expires
