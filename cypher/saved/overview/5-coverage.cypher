// Which times do the logs cover?
// Within these spans a logged event that no fact states is false. Outside them it is unknown.
MATCH (model:CausalModel {model: $model})<-[:INTO]-(load:Load)-[span:COVERS]->(predicate:Predicate)
WHERE load.number <= model.published_load
WITH predicate, load, span, [tick IN [span.first, span.last] |
  CASE WHEN model.tick_milliseconds IS NULL THEN toString(tick)
    WHEN model.tick_milliseconds % 86400000 = 0
      THEN toString(date(datetime({epochMillis: tick * model.tick_milliseconds, timezone: 'Z'})))
    ELSE toString(datetime({
      epochMillis: tick * model.tick_milliseconds - coalesce(model.tick_shift, 0), timezone: coalesce(model.zone, 'Z')
    })) END] AS ends
RETURN predicate.name AS predicate, ends[0] AS first, ends[1] AS last, load.number AS load
ORDER BY predicate, span.first LIMIT 200
