// Tie each observed step of a state, a signal or a change to the fact that it rests on, where no fact says just that.
// Sorting by every key of the index lets Neo4j read it backwards and stop at the first hit.
MATCH (:Answer {model: $model, id: $id})-[:HAS]->(step:Step:Observed {world: 0, holds: true})
MATCH (model:CausalModel {model: $model}), (predicate:Predicate {model: $model, name: step.predicate})
WHERE predicate.state IS NOT NULL AND NOT EXISTS { (step)-[:IS]->() }
MATCH (state:Predicate {model: $model, name: predicate.state})
CALL (step, predicate, state, model) {
  CALL (step, predicate, state, model) {
    // What made it hold is the latest reading or start.
    UNWIND CASE WHEN predicate.form <> 'ends' THEN [state.name, 'starts ' + state.name] END AS name
    CALL (step, model, name) {
      MATCH (fact:Event {model: $model, predicate: name, args: step.args})
      USING INDEX SEEK fact:Event(model, predicate, args, tick)
      WHERE fact.tick <= step.tick AND fact.load <= model.published_load
        AND (fact.end IS NULL OR fact.end > step.tick OR fact.tick = step.tick)
      RETURN fact ORDER BY fact.model DESC, fact.predicate DESC, fact.args DESC, fact.tick DESC LIMIT 1
    }
    RETURN fact
    UNION ALL
    // A signal's value is ended by the next reading.
    UNWIND CASE WHEN predicate.form = 'ends' AND state.form = 'signal' THEN [state.name, 'starts ' + state.name] END AS name
    MATCH (fact:Event {model: $model, predicate: name, tick: step.tick})
    USING INDEX SEEK fact:Event(model, predicate, tick)
    WHERE fact.args[..-1] = step.args[..-1] AND fact.load <= model.published_load
    RETURN fact
    UNION ALL
    // A state is ended by a false reading, or else its interval ends.
    WITH * WHERE predicate.form = 'ends' AND state.form = 'state'
    OPTIONAL MATCH (reading:NonEvent {model: $model, predicate: state.name, args: step.args, tick: step.tick})
    USING INDEX SEEK reading:NonEvent(model, predicate, args, tick)
    WHERE reading.load <= model.published_load
    OPTIONAL CALL (step, state, model, reading) {
      WITH * WHERE reading IS NULL
      MATCH (fact:Event {model: $model, predicate: 'starts ' + state.name, args: step.args})
      USING INDEX SEEK fact:Event(model, predicate, args, tick)
      WHERE fact.tick < step.tick AND fact.load <= model.published_load
        AND (fact.end = step.tick OR fact.tick = step.tick - 1)
      RETURN fact AS interval ORDER BY fact.model DESC, fact.predicate DESC, fact.args DESC, fact.tick DESC LIMIT 1
    }
    RETURN coalesce(reading, interval) AS fact
  }
  WITH fact WHERE fact IS NOT NULL
  RETURN fact ORDER BY fact.tick DESC, coalesce(fact.moment, 0) DESC, fact.load DESC LIMIT 1
}
CREATE (step)-[:IS]->(fact)
