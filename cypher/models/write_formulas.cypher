// Store a causal logic model. Predicates are merged, since loads point at them.
UNWIND $predicates AS properties
MERGE (predicate:Predicate {model: $model, name: properties.name})
SET predicate += properties
WITH collect(predicate) AS predicates
UNWIND predicates AS predicate
CALL (predicate) {
  MATCH (predicate)-[earlier:CHANGES]->()
  DELETE earlier
}
CALL (predicate) {
  MATCH (state:Predicate {model: $model, name: predicate.state}) WHERE state <> predicate
  CREATE (predicate)-[:CHANGES]->(state)
}
WITH count(*) AS _
UNWIND $formulas AS row
MATCH (effect:Predicate {model: $model, name: row.effect})
CREATE (formula:Formula {model: $model, number: row.number, text: row.text, body: row.body, probability: row.probability})
SET formula.note = row.note
FOREACH (_ IN CASE WHEN row.inhibits THEN [] ELSE [1] END | CREATE (formula)-[:PRODUCES]->(effect))
FOREACH (_ IN CASE WHEN row.inhibits THEN [1] ELSE [] END | CREATE (formula)-[:INHIBITS]->(effect))
WITH formula, row
UNWIND row.conditions AS name
MATCH (condition:Predicate {model: $model, name: name})
CREATE (condition)-[:CONDITION_OF]->(formula)
