// Delete a load's own node, once nothing else of it is left.
MATCH (:CausalModel {model: $model})<-[:INTO]-(load:Load {number: $load})
DETACH DELETE load
