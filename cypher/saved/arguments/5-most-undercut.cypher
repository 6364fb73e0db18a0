// Which assumption is undercut most?
MATCH (:CausalModel {model: $model})<-[:ABOUT]-(answer:Answer)
WHERE $answer IN ['', answer.id] AND answer.command IN ['argue', 'explain', 'load']
  AND EXISTS { (answer)-[:HAS]->(:Argument) }
WITH answer ORDER BY answer.created DESC LIMIT 1
MATCH (answer)-[:HAS]->(attacker:Argument)-[link:UNDERCUTS]->(target)
WHERE link.premise IS NOT NULL
RETURN link.premise AS assumption, count(DISTINCT attacker) AS attackers, count(DISTINCT target) AS arguments_hit
ORDER BY attackers DESC, arguments_hit DESC, assumption LIMIT 25
