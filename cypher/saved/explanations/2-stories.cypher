// What is the story, and what are its rivals?
MATCH (:CausalModel {model: $model})<-[:ABOUT]-(answer:Answer)
WHERE $answer IN ['', answer.id] AND answer.command = 'explain'
WITH answer ORDER BY answer.created DESC LIMIT 1
MATCH (answer)-[:HAS]->(explanation:Explanation)
RETURN explanation.rank AS rank, explanation.relative AS relative, explanation.story AS story
ORDER BY rank LIMIT 20
