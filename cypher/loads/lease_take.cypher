// Take a model's lease if it is free or has expired. The first SET locks the node before anything is read from it.
MATCH (model:CausalModel {model: $model})
SET model.locked = true
REMOVE model.locked
WITH model, datetime.realtime().epochMillis AS now
WITH model, now, model.lease IS NULL OR model.lease = $token OR model.lease_expires < now AS taken
FOREACH (_ IN CASE WHEN taken THEN [1] ELSE [] END | SET model.lease = $token, model.lease_expires = now + $life)
RETURN taken
