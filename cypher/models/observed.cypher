// Which atoms of a causal model are stored as observed?
MATCH (atom:Atom {model: $model}) WHERE atom.observed IS NOT NULL
RETURN collect(atom.name) AS atoms
