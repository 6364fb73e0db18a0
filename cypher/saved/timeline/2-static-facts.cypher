// What is this entity connected to?
MATCH (model:CausalModel {model: $model})
MATCH (predicate:Predicate {model: $model}) WHERE predicate.name IS NOT NULL
UNWIND predicate.types AS type
WITH DISTINCT model.published_load AS published, type
MATCH (entity:Entity {model: $model, type: type, name: $entity})
USING INDEX SEEK entity:Entity(model, type, name)
WHERE entity.load <= published
MATCH (entity)<-[:ARG]-(fact) WHERE 'StaticFact' IN labels(fact) AND fact.load <= published
WITH fact LIMIT 75
MATCH path = (fact)-[:ARG]->()
RETURN path
