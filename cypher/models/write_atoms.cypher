// Store a causal model: its atoms, then an edge from each atom to each equation that mentions it.
// Edges name their ends by position in $atoms, which spares two index look-ups each.
UNWIND $atoms AS properties
CREATE (atom:Atom)
SET atom = properties, atom.model = $model
FOREACH (_ IN CASE WHEN properties.assumed IS NULL THEN [] ELSE [1] END | SET atom:Background)
WITH collect(atom) AS atoms
CALL (atoms) {
  UNWIND $edges AS edge
  WITH atoms[edge[0]] AS cause, atoms[edge[1]] AS effect, edge[2] AS sign
  CREATE (cause)-[:CAUSES {sign: sign}]->(effect)
}
