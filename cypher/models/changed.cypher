// Note that a model or its facts changed: its answers and ground networks are now out of date.
MATCH (model:CausalModel {model: $model})
SET model.revision = model.revision + 1
WITH model
CALL (model) {
  MATCH (model)-[:GROUNDS]->(network:CausalModel)
  SET network.stale = true
}
MATCH (model)-[:GROUNDS*0..1]->(:CausalModel)<-[:ABOUT]-(answer:Answer)
SET answer.stale = true
