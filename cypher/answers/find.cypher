// Which answer has this id?
MATCH (answer:Answer {id: $id})-[:ABOUT]->(model:CausalModel)
WHERE answer.model = model.model AND model.digest IS NOT NULL
RETURN answer {.*, created: toString(answer.created)} AS answer
