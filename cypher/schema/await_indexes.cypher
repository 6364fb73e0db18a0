// How many of the indexes that we use are still being built? A query planned before then would scan.
SHOW INDEXES YIELD name, state, properties
WHERE state = 'POPULATING' AND (name STARTS WITH 'causal_kb_' OR 'model' IN properties)
RETURN count(*) AS building
