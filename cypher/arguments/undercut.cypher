// Draw an undercut from each argument to every argument that assumes the opposite of its conclusion.
MATCH (:Answer {model: $model, id: $id})-[:HAS]->(attacker:Argument)
WITH collect(attacker) AS attackers
UNWIND attackers AS attacker
MATCH (attacker)-[:CONCLUDES]->(:Literal)-[:NEGATES]-(premise:Literal)<-[:ASSUMES]-(target:Argument)
WITH collect([attacker, premise.text, target]) AS undercuts
UNWIND undercuts AS undercut
WITH undercut[0] AS attacker, undercut[1] AS premise, undercut[2] AS target
CREATE (attacker)-[:UNDERCUTS {premise: premise}]->(target)
