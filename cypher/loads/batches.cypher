// Which ranges of an unfinished load's rows are written already?
MATCH (batch:LoadBatch {model: $model, load: $load})
WHERE batch.first IS NOT NULL
RETURN batch.first AS first, batch.last AS last
