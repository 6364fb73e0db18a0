// Which arguments undercut which?
MATCH (:CausalModel {model: $model})<-[:ABOUT]-(answer:Answer)
WHERE $answer IN ['', answer.id] AND answer.command IN ['argue', 'explain', 'load']
  AND EXISTS { (answer)-[:HAS]->(:Argument) }
WITH answer ORDER BY answer.created DESC LIMIT 1
MATCH (answer)-[:HAS]->(argument:Argument)
WITH argument ORDER BY argument.number LIMIT 100
RETURN argument, [path = (argument)-[:UNDERCUTS]->(target) WHERE target.number < 100 | path] AS undercuts
