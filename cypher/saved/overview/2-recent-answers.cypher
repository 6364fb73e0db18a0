// What was asked lately?
MATCH (model:CausalModel) WHERE model.model IS NOT NULL AND model.digest IS NOT NULL
MATCH (model)<-[:ABOUT]-(answer:Answer)
WITH answer ORDER BY answer.created DESC LIMIT 50
RETURN answer.id AS answer, answer.model AS model, answer.text AS question, answer.summary AS result, answer.stale AS stale
