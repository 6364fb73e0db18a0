// Which of a model's loads are still in format 1? The SET locks the model before anything is read from it.
MATCH (model:CausalModel {model: $model})
SET model.locked = true
REMOVE model.locked
WITH model
RETURN model.published_load AS published, COLLECT {
  MATCH (model)<-[:INTO]-(load:Load) WHERE load.spans IS NULL
  RETURN {element: elementId(load), contents: load.contents}
} AS loads
