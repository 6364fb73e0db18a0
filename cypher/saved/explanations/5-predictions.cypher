// What is predicted to follow?
MATCH (:CausalModel {model: $model})<-[:ABOUT]-(answer:Answer)
WHERE $answer IN ['', answer.id] AND answer.command = 'predict'
WITH answer ORDER BY answer.created DESC LIMIT 1
MATCH (answer)-[:HAS]->(step:Predicted)
RETURN step.text AS event, step.posterior AS probability, [(step)<-[:CAUSES]-(cause) | cause.text][..5] AS causes
ORDER BY probability DESC LIMIT 100
