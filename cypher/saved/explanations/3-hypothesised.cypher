// Which unseen events does it assume, and how sure are they?
MATCH (:CausalModel {model: $model})<-[:ABOUT]-(answer:Answer)
WHERE $answer IN ['', answer.id] AND answer.command = 'explain'
WITH answer ORDER BY answer.created DESC LIMIT 1
MATCH (answer)-[:HAS]->({rank: 1})-[:CONTAINS]->(step:Hypothesised)
RETURN step.text AS event, step.posterior AS posterior, step.exact AS exact
ORDER BY posterior DESC LIMIT 100
