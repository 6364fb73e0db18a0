// Which atoms, equations and tables does a question depend on? Those upstream of its atoms.
// DISTINCT must follow each expansion at once: without it Neo4j walks every path.
UNWIND $atoms AS name
MATCH (named:Atom {model: $model, name: name})<-[:CAUSES*0..]-(atom)
USING INDEX SEEK named:Atom(model, name)
WITH DISTINCT atom
WITH atom ORDER BY atom.number
WITH collect(atom) AS atoms
RETURN [atom IN atoms | [atom.name, atom.equation, atom.probability, atom.assumed, atom.observed]] AS atoms,
  COLLECT {
    UNWIND atoms AS atom
    MATCH (atom)-[:VALUE_OF]->(start:Variable)
    WITH DISTINCT start
    MATCH (start)<-[:CAUSES*0..]-(variable)
    WITH DISTINCT variable
    RETURN [variable.name, variable.values, variable.parents, variable.table] ORDER BY variable.number
  } AS variables
