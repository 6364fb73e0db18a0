// What are a causal logic model's predicates and formulas, in the order in which they were written?
RETURN
  COLLECT {
    MATCH (predicate:Predicate {model: $model}) WHERE predicate.name IS NOT NULL
    WITH predicate ORDER BY predicate.number
    RETURN predicate {.name, .types, .kind, .form, .context, .bands}
  } AS predicates,
  COLLECT {
    MATCH (formula:Formula {model: $model})
    RETURN [formula.probability, formula.body, formula.note] ORDER BY formula.number
  } AS formulas
