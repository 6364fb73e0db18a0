// Which hidden cause do several incidents share?
// Among 10,000 of the trace's hypothesised events, by the observed events within three steps of each.
MATCH (:CausalModel {model: $model})<-[:ABOUT]-(trace:Answer {command: 'trace', complete: true})
MATCH (trace)-[:HAS]->(hidden:Hypothesised)
WITH hidden LIMIT 10000
WITH hidden ORDER BY hidden.impact DESC LIMIT 200
CALL (hidden) {
  MATCH (hidden)-[:CAUSES*1..3]->(incident)
  WITH DISTINCT incident LIMIT 200
  WITH incident WHERE incident:Event
  WITH incident ORDER BY incident.tick
  RETURN collect(incident.text) AS incidents
}
WITH hidden, incidents WHERE size(incidents) > 1
RETURN hidden.text AS cause, size(incidents) AS incidents, incidents[..3] AS first
ORDER BY incidents DESC LIMIT 25
