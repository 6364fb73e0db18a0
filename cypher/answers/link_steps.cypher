// Tie an answer's steps to the stored facts that they are, and to the entities that they name.
// The hints matter because a plan made while the database was small is kept as it grows.
MATCH (:Answer {model: $model, id: $id})-[:HAS]->(step:Step)
MATCH (model:CausalModel {model: $model}), (predicate:Predicate {model: $model, name: step.predicate})
WITH step, model, predicate, coalesce(model.zone, 'Z') AS zone,
  coalesce(step.tick * model.tick_milliseconds, 0) - coalesce(model.tick_shift, 0) AS moment
SET step.time = CASE WHEN model.tick_milliseconds % 86400000 = 0
  THEN datetime({date: date(datetime({epochMillis: moment, timezone: 'Z'})), timezone: zone})
  ELSE datetime({epochMillis: moment, timezone: zone}) END
FOREACH (_ IN CASE WHEN model.tick_milliseconds IS NULL THEN [1] ELSE [] END | REMOVE step.time)
WITH step, predicate, model.published_load AS published
CALL (step, published) {
  WITH * WHERE step.world = 0 AND step:Observed
  CALL (step) {
    MATCH (fact:Event {model: $model, predicate: step.predicate, args: step.args, tick: step.tick})
    USING INDEX SEEK fact:Event(model, predicate, args, tick)
    RETURN fact
    UNION ALL
    MATCH (fact:NonEvent {model: $model, predicate: step.predicate, args: step.args, tick: step.tick})
    USING INDEX SEEK fact:NonEvent(model, predicate, args, tick)
    RETURN fact
  }
  WITH fact WHERE fact.load <= published
  CREATE (step)-[:IS]->(fact)
}
UNWIND range(0, size(step.args) - 1) AS position
MATCH (entity:Entity {model: $model, type: predicate.types[position], name: step.args[position]})
USING INDEX SEEK entity:Entity(model, type, name)
WHERE entity.load <= published
CREATE (step)-[:ARG {position: position}]->(entity)
WITH count(*) AS _
RETURN EXISTS { MATCH (n:Predicate {model: $model}) WHERE n.name IS NOT NULL AND n.state IS NOT NULL } AS has_states
