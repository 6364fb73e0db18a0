// Tie each of an answer's literals to its atom.
MATCH (:Answer {model: $model, id: $id})-[:HAS]->(literal:Literal)
MATCH (atom:Atom {model: $model, name: literal.atom})
CREATE (literal)-[:OF]->(atom)
