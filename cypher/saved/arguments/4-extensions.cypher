// Which sets of arguments can be accepted together?
// These are the stable extensions that `argue` stored.
MATCH (:CausalModel {model: $model})<-[:ABOUT]-(answer:Answer)
WHERE $answer IN ['', answer.id] AND answer.command = 'argue'
  AND EXISTS { (answer)-[:HAS]->(:Extension) }
WITH answer ORDER BY answer.created DESC LIMIT 1
MATCH (answer)-[:HAS]->(extension:Extension)
WITH extension ORDER BY extension.number LIMIT 50
RETURN extension.text AS extension,
  COLLECT { MATCH (extension)-[:CONTAINS]->(argument) RETURN argument.text ORDER BY argument.number LIMIT 50 } AS arguments
