// Record the format, once the indexes are ready.
MERGE (:CausalSchema {version: $version})
