// Open a load, or reopen an abandoned one. The model keeps the last number, so that none is ever used twice.
MATCH (model:CausalModel {model: $model})
SET model.last_load = $load
MERGE (model)<-[:INTO]-(load:Load {model: $model, number: $load})
SET load += $properties, load.created = datetime({timezone: 'UTC'})
