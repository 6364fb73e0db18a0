// Delete the nodes that a transaction has put aside.
UNWIND $elements AS element
MATCH (node) WHERE elementId(node) = element
DETACH DELETE node
