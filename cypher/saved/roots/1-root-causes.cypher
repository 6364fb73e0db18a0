// Which root causes explain the most?
// An impact is the number of events that end at the root, counting shares.
MATCH (model:CausalModel {model: $model})<-[:ABOUT]-(:Answer {command: 'trace', complete: true})
CALL (model) {
  MATCH (root:Root {model: $model})
  USING INDEX SEEK root:Root(model, impact)
  WHERE root.impact > 0 AND coalesce(root.load, 0) <= model.published_load
  RETURN root ORDER BY root.model DESC, root.impact DESC LIMIT 25
}
RETURN root.text AS root, round(root.impact, 2) AS impact, root:Hypothesised AS hypothesised
