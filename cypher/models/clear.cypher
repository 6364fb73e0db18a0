// Take a model's atoms, variables and formulas from it, and every predicate but those to keep, and name them.
CALL () {
  MATCH (n:Atom {model: $model}) WHERE n.name IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:Variable {model: $model}) WHERE n.name IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:Formula {model: $model}) RETURN n
  UNION ALL
  MATCH (n:Predicate {model: $model}) WHERE n.name IS NOT NULL AND NOT n.name IN $keep RETURN n
}
REMOVE n.model
RETURN collect(elementId(n)) AS elements
