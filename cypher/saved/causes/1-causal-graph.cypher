// What causes what?
// The graph of the variables of a Bayesian network, or else of the atoms.
CALL () {
  MATCH (node:Variable {model: $model}) WHERE node.name IS NOT NULL RETURN node
  UNION ALL
  MATCH (node:Atom {model: $model}) WHERE node.name IS NOT NULL AND NOT (node)-[:VALUE_OF]->() RETURN node
}
WITH node LIMIT 100
RETURN node, [path = (node)<-[:CAUSES]-() | path][..20] AS causes
