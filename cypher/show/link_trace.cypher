// What are a trace's three largest roots, and the first events that they lead to?
MATCH(a:Answer{id:$answer}) MATCH(r:Root{model:a.model}) WHERE r.impact>0 WITH r ORDER BY r.impact DESC LIMIT 3
RETURN r,COLLECT{MATCH(r)<-[:ROOTED_IN]-(n) RETURN n ORDER BY n.tick LIMIT 25} AS led_to
