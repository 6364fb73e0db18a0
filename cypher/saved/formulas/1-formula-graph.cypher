// How do the formulas join the predicates?
// Priors are left out. The start and the end of a state lead on to that state.
MATCH (formula:Formula {model: $model})
MATCH path = (:Predicate)-[:CONDITION_OF]->(formula)-[:PRODUCES|INHIBITS]->(:Predicate)-[:CHANGES*0..1]->(last)
WHERE NOT EXISTS { (last)-[:CHANGES]->() }
RETURN path LIMIT 150
