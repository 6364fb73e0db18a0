// Show a model's coverage: its latest published load gets an edge for each span, and no other load keeps one.
MATCH (model:CausalModel {model: $model})
CALL () {
  MATCH (predicate:Predicate {model: $model})<-[earlier:COVERS]-(:Load)
  WHERE predicate.name IS NOT NULL
  DELETE earlier
}
MATCH (model)<-[:INTO]-(load:Load {number: model.published_load})
UNWIND $spans AS span
MATCH (predicate:Predicate {model: $model, name: span[0]})
CREATE (load)-[:COVERS {first: span[1], last: span[2]}]->(predicate)
