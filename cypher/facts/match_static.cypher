// Which static facts, true or false, fit each pattern? One that binds every argument is a seek. Any other expands
// from its first constant, unless that is a hub with more edges than the predicate has facts.
CALL () {
  UNWIND $exact AS pattern
  MATCH (n:StaticFact {model: $model, predicate: pattern.predicate, args: pattern.args})
  USING INDEX SEEK n:StaticFact(model, predicate, args)
  RETURN pattern, n
  UNION ALL
  UNWIND [pattern IN $exact WHERE pattern.denied] AS pattern
  MATCH (n:StaticNonFact {model: $model, predicate: pattern.predicate, args: pattern.args})
  USING INDEX SEEK n:StaticNonFact(model, predicate, args)
  RETURN pattern, n
  UNION ALL
  UNWIND $partial AS pattern
  WITH pattern, pattern.bound[0] AS position
  OPTIONAL MATCH (entity:Entity {model: $model, type: pattern.types[position], name: pattern.args[position]})
  USING INDEX SEEK entity:Entity(model, type, name)
  WITH pattern, position, entity,
    position IS NULL OR (entity IS NOT NULL AND COUNT { (entity)<-[:ARG]-() } > pattern.facts) AS scan
  CALL (pattern, position, entity, scan) {
    WITH entity WHERE NOT scan
    MATCH (entity)<-[arg:ARG]-(n)
    WHERE (n:StaticFact OR n:StaticNonFact) AND arg.position = position AND n.predicate = pattern.predicate
    RETURN n
    UNION ALL
    WITH pattern WHERE scan
    MATCH (n:StaticFact {model: $model, predicate: pattern.predicate})
    USING INDEX SEEK n:StaticFact(model, predicate, args)
    WHERE n.args IS NOT NULL
    RETURN n
    UNION ALL
    WITH pattern WHERE scan
    MATCH (n:StaticNonFact {model: $model, predicate: pattern.predicate})
    USING INDEX SEEK n:StaticNonFact(model, predicate, args)
    WHERE n.args IS NOT NULL
    RETURN n
  }
  WITH pattern, n
  WHERE all(i IN pattern.bound WHERE n.args[i] = pattern.args[i])
  RETURN pattern, n
}
WITH pattern, n
WHERE n.load <= $published
WITH collect(pattern.number) AS numbers, collect(n.args) AS args, collect(0) AS ticks, collect(n:StaticFact) AS holds
RETURN numbers, args, ticks, holds,
  EXISTS { (:CausalModel {model: $model})<-[:INTO]-(:Load {number: $published, state: 'published'}) } AS current
