// Which answers are stored, for one model or for all? The latest come first.
MATCH (model:CausalModel)
WHERE model.model IS NOT NULL AND model.digest IS NOT NULL AND model.model = coalesce($model, model.model)
MATCH (model)<-[:ABOUT]-(answer:Answer)
WITH answer ORDER BY answer.created DESC LIMIT $most
RETURN answer {.id, .model, .command, .question, .summary, .complete, .stale, created: toString(answer.created)} AS answer
