// Which models are stored, and how many answers has each?
MATCH (model:CausalModel)
WHERE model.model IS NOT NULL AND model.digest IS NOT NULL
RETURN model {.*} AS model, COUNT { (model)<-[:ABOUT]-(:Answer) } AS answers
ORDER BY model.name
