// What are an answer's arguments? Browser adds the undercuts.
MATCH(:Answer{id:$answer})-->(n:Argument) RETURN n LIMIT 100
