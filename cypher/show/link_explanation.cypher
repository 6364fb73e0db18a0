// What are the steps of an answer's best explanation?
MATCH(:Answer{id:$answer})-->({rank:1})-->(n) RETURN n LIMIT 150
