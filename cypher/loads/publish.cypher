// Make a load's facts and coverage visible at a stroke. No row if that has been done already.
MATCH (model:CausalModel {model: $model})<-[:INTO]-(load:Load {number: $load, state: 'loading'})
SET load.state = 'published', load.summary = $summary, model.published_load = $load
WITH load
CALL (load) {
  UNWIND $spans AS span
  MATCH (predicate:Predicate {model: $model, name: span[0]})
  CREATE (load)-[:COVERS {first: span[1], last: span[2]}]->(predicate)
}
CALL () {
  MATCH (batch:LoadBatch {model: $model, load: $load})
  WHERE batch.first IS NOT NULL
  DELETE batch
}
RETURN load.number AS number
