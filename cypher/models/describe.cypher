// Record where the model came from and what it holds.
MATCH (model:CausalModel {model: $model})
SET model += $properties
WITH model
OPTIONAL MATCH (:CausalModel)-[earlier:GROUNDS]->(model)
DELETE earlier
WITH DISTINCT model
MATCH (origin:CausalModel {model: $grounded_from})
MERGE (origin)-[:GROUNDS]->(model)
