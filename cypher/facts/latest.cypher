// What is the last tick, up to $until, at which one of these predicates has an event, true or false?
// Sorting by every key of the index lets Neo4j read it backwards and stop at the first hit.
UNWIND $predicates AS predicate
CALL (predicate) {
  MATCH (n:Event {model: $model, predicate: predicate})
  USING INDEX SEEK n:Event(model, predicate, tick)
  WHERE n.tick <= $until AND n.load <= $published
  RETURN n.tick AS tick ORDER BY n.model DESC, n.predicate DESC, n.tick DESC LIMIT 1
  UNION ALL
  MATCH (n:NonEvent {model: $model, predicate: predicate})
  USING INDEX SEEK n:NonEvent(model, predicate, tick)
  WHERE n.tick <= $until AND n.load <= $published
  RETURN n.tick AS tick ORDER BY n.model DESC, n.predicate DESC, n.tick DESC LIMIT 1
}
WITH max(tick) AS tick
RETURN tick,
  EXISTS { (:CausalModel {model: $model})<-[:INTO]-(:Load {number: $published, state: 'published'}) } AS current
