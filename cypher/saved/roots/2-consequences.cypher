// What did the largest root causes lead to?
// Three roots, each with its earliest 25 consequences.
MATCH (model:CausalModel {model: $model})<-[:ABOUT]-(:Answer {command: 'trace', complete: true})
CALL (model) {
  MATCH (root:Root {model: $model})
  USING INDEX SEEK root:Root(model, impact)
  WHERE root.impact > 0 AND coalesce(root.load, 0) <= model.published_load
  RETURN root ORDER BY root.model DESC, root.impact DESC LIMIT 3
}
CALL (root) {
  MATCH (root)<-[:ROOTED_IN]-(event)
  RETURN event ORDER BY event.tick LIMIT 25
}
UNWIND [root, event] AS node
WITH DISTINCT node
RETURN node, [path = (node)<-[:CAUSES]-() | path][..20] AS causes
