// What are a trace's largest roots, and the earliest events that each leads to?
MATCH (root:Root {model: $model})
USING INDEX SEEK root:Root(model, impact)
WHERE root.impact > 0
WITH root ORDER BY root.model DESC, root.impact DESC LIMIT $roots
UNWIND [root] + COLLECT { MATCH (root)<-[:ROOTED_IN]-(event) RETURN event ORDER BY event.tick LIMIT $each } AS node
WITH DISTINCT node ORDER BY node.tick, node.text
RETURN elementId(node) AS element, labels(node) AS labels, node {.*, time: toString(node.time)} AS properties,
  [(node)<-[link:CAUSES]-(cause) | [elementId(cause), type(link), properties(link)]] AS links
