// Which format does this database hold? Null if it holds nothing of ours.
MATCH (schema:CausalSchema)
RETURN max(schema.version) AS version
