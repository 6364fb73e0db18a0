// What does this atom depend on?
MATCH (:Atom {model: $model, name: $atom})<-[:CAUSES*0..]-(atom)
WITH DISTINCT atom LIMIT 150
RETURN atom, [path = (atom)<-[:CAUSES]-() | path][..20] AS causes
