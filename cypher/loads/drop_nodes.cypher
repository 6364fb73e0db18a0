// Delete a batch of a model's nodes, label by label. Facts go before entities, so that no hub is deleted whole.
CALL () {
  MATCH (n:Answer {model: $model}) WHERE n.id IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:Event {model: $model}) WHERE n.predicate IS NOT NULL AND n.tick IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:NonEvent {model: $model}) WHERE n.predicate IS NOT NULL AND n.tick IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:StaticFact {model: $model}) WHERE n.predicate IS NOT NULL AND n.args IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:StaticNonFact {model: $model}) WHERE n.predicate IS NOT NULL AND n.args IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:Entity {model: $model}) WHERE n.type IS NOT NULL AND n.name IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:LoadBatch {model: $model}) WHERE n.load IS NOT NULL AND n.first IS NOT NULL RETURN n
  UNION ALL
  MATCH (:CausalModel {model: $model})<-[:INTO]-(n:Load) RETURN n
  UNION ALL
  MATCH (n:Formula {model: $model}) WHERE n.body IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:Predicate {model: $model}) WHERE n.name IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:Atom {model: $model}) WHERE n.name IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:Variable {model: $model}) WHERE n.name IS NOT NULL RETURN n
}
WITH n LIMIT $size
DETACH DELETE n
RETURN count(*) AS deleted
