// Which literals could be premises? For `argue` the assumptions upstream of these atoms, else any background literal.
UNWIND $atoms AS name
MATCH (named:Atom {model: $model, name: name})<-[:CAUSES*0..]-(atom)
USING INDEX SEEK named:Atom(model, name)
WITH DISTINCT atom
WHERE atom:Background
UNWIND [true, false] AS positive
WITH atom, positive
WHERE NOT $assumed_only OR atom.assumed IN ['both', toString(positive)]
RETURN collect([atom.name, positive]) AS literals
