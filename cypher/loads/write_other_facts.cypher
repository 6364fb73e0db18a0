// Store a batch of static facts, or of facts stated false, as `write_events` does true events.
UNWIND range(0, size($tick) - 1) AS i
CREATE (fact {model: $model, predicate: $predicate[i], args: $args[i], load: $load, text: $text[i]})
FOREACH (_ IN CASE WHEN $static AND $holds THEN [1] ELSE [] END | SET fact:StaticFact)
FOREACH (_ IN CASE WHEN $static AND NOT $holds THEN [1] ELSE [] END | SET fact:StaticNonFact)
FOREACH (_ IN CASE WHEN $static THEN [] ELSE [1] END |
  SET fact:NonEvent, fact.tick = $tick[i], fact.moment = $moment[i], fact.time = CASE
    WHEN $milliseconds % 86400000 = 0
      THEN datetime({date: date(datetime({epochMillis: $tick[i] * $milliseconds, timezone: 'Z'})), timezone: $zone})
    WHEN $milliseconds IS NOT NULL THEN datetime({epochMillis: $tick[i] * $milliseconds - $shift, timezone: $zone})
  END
)
WITH fact, $ids[i] AS ids
UNWIND range(0, size(ids) - 1) AS position
MATCH (entity) WHERE elementId(entity) = ids[position]
CREATE (fact)-[:ARG {position: position}]->(entity)
RETURN count(*) AS edges
