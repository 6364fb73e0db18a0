// What speaks for the query, and what against?
MATCH (:CausalModel {model: $model})<-[:ABOUT]-(answer:Answer)
WHERE $answer IN ['', answer.id] AND answer.command IN ['argue', 'explain', 'load']
  AND EXISTS { (answer)-[:HAS]->(:Argument) }
WITH answer ORDER BY answer.created DESC LIMIT 1
MATCH (answer)-[:HAS]->(argument:Argument)
WITH argument ORDER BY argument.number LIMIT 200
RETURN argument.name AS argument, argument.role AS side, argument.text AS text, argument.probability AS probability,
  [label IN labels(argument) WHERE label <> 'Argument'][0] AS status
