// Remove the earlier trace from some events.
MATCH (event:Event {model: $model})
WHERE event.impact IS NOT NULL
WITH event LIMIT $size
CALL (event) {
  MATCH (event)<-[link:CAUSES]-() WHERE link.trace IS NOT NULL
  DELETE link
}
CALL (event) {
  MATCH (event)-[link:ROOTED_IN]->()
  DELETE link
}
REMOVE event.impact, event.unexplained, event.unlisted, event:Root
RETURN count(*) AS deleted
