// Which models have a load that is not published?
MATCH (model:CausalModel)<-[:INTO]-(load:Load)
WHERE model.model IS NOT NULL AND model.digest IS NOT NULL AND load.state <> 'published'
RETURN model.name AS model, load.state AS state
