// Hide the latest load's facts and coverage at a stroke, before they are deleted.
MATCH (model:CausalModel {model: $model})<-[:INTO]-(load:Load {number: $load})
WITH model, load, load.state = 'published' AS was_published, COLLECT {
  MATCH (model)<-[:INTO]-(earlier:Load) WHERE earlier.number < $load RETURN max(earlier.number)
}[0] AS previous
SET load.state = 'removing', model.published_load = coalesce(previous, 0)
RETURN was_published, model.published_load AS published
