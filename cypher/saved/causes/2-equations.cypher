// What are the equations and the probabilities?
MATCH (atom:Atom {model: $model}) WHERE atom.name IS NOT NULL
RETURN atom.name AS atom, atom.equation AS equation, atom.probability AS probability, atom.assumed AS assumed
LIMIT 200
