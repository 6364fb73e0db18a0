// How do the formulas join the predicates?
// Priors are left out.
MATCH (formula:Formula {model: $model})
MATCH path = (:Predicate)-[:CONDITION_OF]->(formula)-[:PRODUCES|INHIBITS]->(:Predicate)
RETURN path LIMIT 150
