// Tie each of an answer's literals to its atom.
MATCH (:Answer {model: $model, id: $id})-[:HAS]->(literal:Literal)
MATCH (atom:Atom {model: $model, name: literal.atom})
USING INDEX SEEK atom:Atom(model, name)
CREATE (literal)-[:OF]->(atom)
