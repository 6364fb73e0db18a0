// Which states held, and which value had each signal, at a time?
// Each comes with the fact that says so. It takes no account of coverage, so after the log it gives what last held.
MATCH (model:CausalModel {model: $model})
WITH model, model.tick_milliseconds AS size
WITH model, CASE
  WHEN $time = '' THEN 2 ^ 53
  WHEN toInteger($time) IS NOT NULL THEN toInteger($time)
  WHEN size % 86400000 = 0 THEN floor(1.0 * datetime($time).epochMillis / size)
  ELSE floor(1.0 * (datetime({datetime: localdatetime($time), timezone: coalesce(model.zone, 'Z')}).epochMillis
    + coalesce(model.tick_shift, 0)) / size)
END AS now
MATCH (predicate:Predicate {model: $model}) WHERE predicate.name IS NOT NULL AND predicate.state IS NOT NULL
MATCH (state:Predicate {model: $model, name: predicate.state})
CALL (predicate) {
  MATCH (fact:Event {model: $model, predicate: predicate.name}) WHERE fact.tick IS NOT NULL
  RETURN fact, predicate.form <> 'ends' AS rises
  UNION ALL
  MATCH (fact:NonEvent {model: $model, predicate: predicate.name})
  WHERE fact.tick IS NOT NULL AND predicate.form = 'state'
  RETURN fact, false AS rises
}
WITH now, state, fact, rises WHERE fact.load <= model.published_load
WITH now, state, fact, rises ORDER BY fact.tick, coalesce(fact.moment, 0), rises DESC, fact.load
WITH now, state, CASE state.form WHEN 'signal' THEN fact.args[..-1] ELSE fact.args END AS subject,
  collect(fact) AS facts, collect(CASE WHEN rises THEN null ELSE fact END) AS falls
WITH now, state, subject, facts[0] AS earliest, [f IN facts WHERE f.tick <= now AND f.end IS NOT NULL] AS intervals,
  [f IN facts WHERE f.tick <= now AND f.end IS NULL] AS points, [f IN falls WHERE f.tick <= now][-1] AS fall
WITH *, points[coalesce([at IN range(0, size(points) - 1) WHERE points[at] = fall][0], -1) + 1..] AS risen
WITH state, subject, coalesce(
  [f IN intervals WHERE now < f.end OR now = f.tick][0],
  [f IN risen WHERE none(other IN intervals WHERE CASE f.predicate
    WHEN state.name THEN f.tick < other.end <= now
    ELSE other.tick = f.tick AND coalesce(other.moment, 0) = coalesce(f.moment, 0) END)][-1],
  [f IN points WHERE f.tick = now AND f.predicate = 'starts ' + state.name][0],
  CASE WHEN earliest.predicate = 'ends ' + state.name AND earliest.tick > now THEN earliest END
) AS fact
WHERE fact IS NOT NULL
RETURN state.name AS state, fact.args AS args, fact.text AS fact ORDER BY state, args LIMIT 500
