// Delete a batch of a load's other nodes. Facts go before entities, so that no hub is deleted whole.
CALL () {
  MATCH (n:NonEvent {model: $model, load: $load}) WHERE n.predicate IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:StaticFact {model: $model, load: $load}) WHERE n.predicate IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:StaticNonFact {model: $model, load: $load}) WHERE n.predicate IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:Entity {model: $model, load: $load}) WHERE n.since IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:LoadBatch {model: $model, load: $load}) WHERE n.first IS NOT NULL RETURN n
}
WITH n LIMIT $size
DETACH DELETE n
RETURN count(*) AS deleted
