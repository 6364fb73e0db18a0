// Which arguments hold together, and how likely is that?
MATCH (:CausalModel {model: $model})<-[:ABOUT]-(answer:Answer)
WHERE $answer IN ['', answer.id] AND answer.command IN ['explain', 'load']
  AND EXISTS { (answer)-[:HAS]->(:FrameworkState) }
WITH answer ORDER BY answer.created DESC LIMIT 1
MATCH (answer)-[:HAS]->(state:FrameworkState)
WITH state ORDER BY state.probability DESC LIMIT 50
RETURN state.probability AS probability,
  COLLECT { MATCH (state)-[:CONTAINS]->(argument) RETURN argument.name ORDER BY argument.number LIMIT 50 } AS arguments
