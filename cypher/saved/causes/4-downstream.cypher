// What could forcing this atom change?
MATCH (:Atom {model: $model, name: $atom})-[:CAUSES*1..]->(atom)
WITH DISTINCT atom LIMIT 200
RETURN atom.name AS atom, atom.equation AS equation
