// Store the tables of a Bayesian network, each joined to the atoms of its values and to its parents.
UNWIND $variables AS properties
CREATE (variable:Variable)
SET variable = properties, variable.model = $model
WITH collect(variable) AS variables
UNWIND variables AS variable
CALL (variable) {
  UNWIND variable.values AS value
  MATCH (atom:Atom {model: $model, name: variable.name + '=' + value})
  USING INDEX SEEK atom:Atom(model, name)
  CREATE (atom)-[:VALUE_OF]->(variable)
}
CALL (variable) {
  UNWIND variable.parents AS name
  MATCH (parent:Variable {model: $model, name: name})
  USING INDEX SEEK parent:Variable(model, name)
  CREATE (parent)-[:CAUSES]->(variable)
}
