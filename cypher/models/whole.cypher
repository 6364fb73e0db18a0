// What are all of a causal model's atoms, equations and tables? The rows are those of `slice`.
RETURN
  COLLECT {
    MATCH (atom:Atom {model: $model}) WHERE atom.name IS NOT NULL
    RETURN [atom.name, atom.equation, atom.probability, atom.assumed, atom.observed] ORDER BY atom.number
  } AS atoms,
  COLLECT {
    MATCH (variable:Variable {model: $model}) WHERE variable.name IS NOT NULL
    RETURN [variable.name, variable.values, variable.parents, variable.table] ORDER BY variable.number
  } AS variables
