// Give loads the spans of their files.
UNWIND $loads AS row
MATCH (load) WHERE elementId(load) = row.element
SET load.spans = row.spans
