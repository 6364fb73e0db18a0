// How do the premises lead to the conclusions?
MATCH (:CausalModel {model: $model})<-[:ABOUT]-(answer:Answer)
WHERE $answer IN ['', answer.id] AND answer.command IN ['argue', 'explain', 'load']
  AND EXISTS { (answer)-[:HAS]->(:Argument) }
WITH answer ORDER BY answer.created DESC LIMIT 1
MATCH (answer)-[:HAS]->(ground:Literal)
MATCH path = (ground)-[:LEADS_TO]->()
RETURN path LIMIT 150
