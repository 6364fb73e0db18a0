// Hide a model and its facts at a stroke, before they are deleted.
MATCH (model:CausalModel {model: $model})
SET model.published_load = 0
REMOVE model.digest
WITH model
MATCH (model)<-[:INTO]-(load:Load)
SET load.state = 'removing'
