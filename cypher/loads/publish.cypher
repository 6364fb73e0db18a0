// Make a load's facts and coverage visible at a stroke. No row if that has been done already.
MATCH (model:CausalModel {model: $model})<-[:INTO]-(load:Load {number: $load, state: 'loading'})
SET load.state = 'published', load.summary = $summary, model.published_load = $load
WITH load
CALL () {
  MATCH (batch:LoadBatch {model: $model, load: $load})
  WHERE batch.first IS NOT NULL
  DELETE batch
}
RETURN load.number AS number
