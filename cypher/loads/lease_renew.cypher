// Is the lease still ours? If so, renew it. The first SET locks the node until the transaction ends.
MATCH (model:CausalModel {model: $model})
SET model.locked = true
REMOVE model.locked
WITH model, model.lease = $token AS ours
WHERE ours
SET model.lease_expires = datetime.realtime().epochMillis + $life
RETURN ours
