// Store a batch of true events, given as a list for each column. The loader has removed those that exist already.
// Only a state's facts have an end or a moment.
UNWIND range(0, size($tick) - 1) AS i
CREATE (fact:Event {
  model: $model, predicate: $predicate[i], args: $args[i], tick: $tick[i], load: $load, text: $text[i],
  end: $end[i], moment: $moment[i],
  time: CASE
    WHEN $milliseconds % 86400000 = 0
      THEN datetime({date: date(datetime({epochMillis: $tick[i] * $milliseconds, timezone: 'Z'})), timezone: $zone})
    WHEN $milliseconds IS NOT NULL THEN datetime({epochMillis: $tick[i] * $milliseconds - $shift, timezone: $zone})
  END
})
WITH fact, $ids[i] AS ids
UNWIND range(0, size(ids) - 1) AS position
MATCH (entity) WHERE elementId(entity) = ids[position]
CREATE (fact)-[:ARG {position: position}]->(entity)
RETURN count(*) AS edges
