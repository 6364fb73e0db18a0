// What changed under this intervention?
// It needs an explanation of a question with `had`.
MATCH (:CausalModel {model: $model})<-[:ABOUT]-(answer:Answer)
WHERE $answer IN ['', answer.id] AND answer.command = 'explain'
  AND EXISTS { (answer)-[:HAS]->(step:Step) WHERE step.before IS NOT NULL }
WITH answer ORDER BY answer.created DESC LIMIT 1
MATCH (answer)-[:HAS]->({rank: 1})-[:CONTAINS]->(step:Step)
WHERE abs(step.posterior - step.before) > 1e-9
RETURN step.event AS event, step.before AS before, step.posterior AS after, step:Forced AS forced
ORDER BY abs(after - before) DESC LIMIT 100
