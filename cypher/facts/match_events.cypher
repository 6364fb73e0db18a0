// Which events, true or false, fit each pattern? One that binds every argument is a seek; any other filters its window,
// since expanding from an entity would read a hub's whole history. `denied` says that some are stated false.
// The bounds get variables of their own: written as `pattern.first`, only one of the two would limit the seek.
CALL () {
  UNWIND $exact AS pattern
  WITH pattern, pattern.first AS first, pattern.last AS last
  MATCH (n:Event {model: $model, predicate: pattern.predicate, args: pattern.args})
  USING INDEX SEEK n:Event(model, predicate, args, tick)
  WHERE first <= n.tick <= last
  RETURN pattern.number AS number, n, true AS holds
  UNION ALL
  UNWIND [pattern IN $exact WHERE pattern.denied] AS pattern
  WITH pattern, pattern.first AS first, pattern.last AS last
  MATCH (n:NonEvent {model: $model, predicate: pattern.predicate, args: pattern.args})
  USING INDEX SEEK n:NonEvent(model, predicate, args, tick)
  WHERE first <= n.tick <= last
  RETURN pattern.number AS number, n, false AS holds
  UNION ALL
  UNWIND $partial AS pattern
  WITH pattern, pattern.first AS first, pattern.last AS last
  MATCH (n:Event {model: $model, predicate: pattern.predicate})
  USING INDEX SEEK n:Event(model, predicate, tick)
  WHERE first <= n.tick <= last AND all(i IN pattern.bound WHERE n.args[i] = pattern.args[i])
  RETURN pattern.number AS number, n, true AS holds
  UNION ALL
  UNWIND [pattern IN $partial WHERE pattern.denied] AS pattern
  WITH pattern, pattern.first AS first, pattern.last AS last
  MATCH (n:NonEvent {model: $model, predicate: pattern.predicate})
  USING INDEX SEEK n:NonEvent(model, predicate, tick)
  WHERE first <= n.tick <= last AND all(i IN pattern.bound WHERE n.args[i] = pattern.args[i])
  RETURN pattern.number AS number, n, false AS holds
}
WITH number, n, holds
WHERE n.load <= $published
WITH collect(number) AS numbers, collect(n.args) AS args, collect(n.tick) AS ticks, collect(holds) AS holds
RETURN numbers, args, ticks, holds,
  EXISTS { (:CausalModel {model: $model})<-[:INTO]-(:Load {number: $published, state: 'published'}) } AS current
