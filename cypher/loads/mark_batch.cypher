// Claim a range of a load's rows for this transaction. `new` is false if they are written already.
MERGE (batch:LoadBatch {model: $model, load: $load, first: $first})
WITH batch, batch.last IS NULL AS new
SET batch.last = $last
RETURN new
