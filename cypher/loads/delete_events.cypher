// Delete the earliest batch of a load's true events of one predicate, and say at which tick to go on.
// Events have no index on their load, which would slow every load down.
MATCH (n:Event {model: $model, predicate: $predicate})
USING INDEX SEEK n:Event(model, predicate, tick)
WHERE $first <= n.tick <= $last AND n.load = $load
WITH n, n.tick AS tick ORDER BY n.model, n.predicate, n.tick LIMIT $size
DETACH DELETE n
RETURN count(*) AS deleted, max(tick) AS first
