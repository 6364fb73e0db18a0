// What is there to see of an answer of any kind? This and the other link_ queries go into links, so they are terse.
MATCH(a:Answer{id:$answer})-[:HAS]->(n) WHERE n:Argument OR (n)<--({rank:1}) OR NOT a.command IN ['argue','explain']
RETURN n LIMIT 150
