// What framework does an answer hold now? Its arguments, each with those it undercuts, and its framework states.
MATCH (answer:Answer {model: $model, id: $id})
RETURN
  COLLECT {
    MATCH (answer)-[:HAS]->(argument:Argument)
    RETURN [
      coalesce(argument.name, argument.text, elementId(argument)),
      [(argument)-[:UNDERCUTS]->(target:Argument) | coalesce(target.name, target.text, elementId(target))],
      EXISTS { (argument)-[:CONCLUDES]->({query: true}) },
      argument.text
    ]
    ORDER BY argument.number
  } AS arguments,
  COLLECT {
    MATCH (answer)-[:HAS]->(state:FrameworkState)
    RETURN [state.probability, [(state)-[:CONTAINS]->(argument:Argument) | coalesce(argument.name, argument.text, elementId(argument))]]
    ORDER BY state.number
  } AS states
