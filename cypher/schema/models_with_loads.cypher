// Which models have facts, or have begun to take some?
MATCH (model:CausalModel)
WHERE model.model IS NOT NULL AND EXISTS { (model)<-[:INTO]-(:Load) }
RETURN model.model AS model
