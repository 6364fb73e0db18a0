// Record the format, once the indexes and the data are ready for it.
MERGE (:CausalSchema {version: $version})
WITH count(*) AS _
MATCH (earlier:CausalSchema) WHERE earlier.version < $version
DELETE earlier
