// Why did it happen?
// The graph of the likeliest history, with any hypothetical world.
MATCH (:CausalModel {model: $model})<-[:ABOUT]-(answer:Answer)
WHERE $answer IN ['', answer.id] AND answer.command = 'explain'
WITH answer ORDER BY answer.created DESC LIMIT 1
MATCH (answer)-[:HAS]->({rank: 1})-[:CONTAINS]->(step:Step)
WITH step ORDER BY step.tick DESC LIMIT 150
RETURN step, [path = (step)<-[:CAUSES|INHIBITS]-() | path][..20] AS causes
