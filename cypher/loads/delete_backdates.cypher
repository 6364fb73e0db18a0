// Delete a batch of a load's edges to the entities of earlier loads.
MATCH (:CausalModel {model: $model})<-[:INTO]-(:Load {number: $load})-[earlier:BACKDATES]->()
WITH earlier LIMIT $size
DELETE earlier
RETURN count(*) AS deleted
