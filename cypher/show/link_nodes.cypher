// What does an answer own?
MATCH(:Answer{id:$answer})-[:HAS]->(n) RETURN n LIMIT 150
