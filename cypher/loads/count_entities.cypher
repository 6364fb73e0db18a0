// How many entities of each type did this load create?
MATCH (entity:Entity {model: $model, load: $load})
RETURN entity.type AS type, count(*) AS count
