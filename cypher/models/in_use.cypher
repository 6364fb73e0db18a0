// Which of a model's predicates have facts or coverage, whose meaning a changed model must keep?
MATCH (predicate:Predicate {model: $model})
WHERE predicate.name IS NOT NULL AND (
  EXISTS { (predicate)<-[:COVERS]-(:Load) }
  OR EXISTS { MATCH (n:Event {model: $model, predicate: predicate.name}) WHERE n.tick IS NOT NULL AND n.load IS NOT NULL }
  OR EXISTS { MATCH (n:NonEvent {model: $model, predicate: predicate.name}) WHERE n.tick IS NOT NULL }
  OR EXISTS { MATCH (n:StaticFact {model: $model, predicate: predicate.name}) WHERE n.args IS NOT NULL }
  OR EXISTS { MATCH (n:StaticNonFact {model: $model, predicate: predicate.name}) WHERE n.args IS NOT NULL }
)
RETURN predicate.name AS name, predicate.types AS types, predicate.kind AS kind,
       predicate.form AS form, predicate.context AS context, predicate.bands AS bands
