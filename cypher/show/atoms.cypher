// What is a causal model's graph? Its variables if it has tables, or else its atoms, each with its causes.
WITH COLLECT { MATCH (variable:Variable {model: $model}) WHERE variable.name IS NOT NULL RETURN variable } AS variables
UNWIND CASE WHEN variables <> [] THEN variables
  ELSE COLLECT { MATCH (atom:Atom {model: $model}) WHERE atom.name IS NOT NULL RETURN atom } END AS node
WITH node ORDER BY node.number
RETURN elementId(node) AS element, labels(node) AS labels, properties(node) AS properties,
  [(node)<-[link:CAUSES]-(cause) | [elementId(cause), type(link), properties(link)]] AS links
