// Which models are stored?
MATCH (model:CausalModel) WHERE model.model IS NOT NULL AND model.digest IS NOT NULL
RETURN model.name AS model, model.kind AS kind, model.size AS size,
  COUNT { (model)<-[:ABOUT]-(:Answer) } AS answers,
  reduce(facts = 0, added IN [(model)<-[:INTO]-(load:Load {state: 'published'}) | load.added] | facts + added) AS facts
ORDER BY model LIMIT 200
