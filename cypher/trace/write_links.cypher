// Join some events to their causes and to their roots. Nodes and formulas are named by their position in a list.
WITH COLLECT { UNWIND $elements AS element MATCH (node) WHERE elementId(node) = element RETURN node } AS nodes
CALL (nodes) {
  UNWIND range(0, size($causes) - 1) AS at
  WITH nodes[$causes[at]] AS cause, nodes[$effects[at]] AS effect, at
  CREATE (cause)-[:CAUSES {formula: $formulas[$rules[at]], share: $shares[at], trace: $id}]->(effect)
}
UNWIND range(0, size($rooted) - 1) AS at
WITH nodes[$rooted[at]] AS event, nodes[$roots[at]] AS root, at
CREATE (event)-[:ROOTED_IN {share: $root_shares[at], trace: $id}]->(root)
