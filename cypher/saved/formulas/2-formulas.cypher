// What are the formulas?
MATCH (formula:Formula {model: $model})
RETURN formula.number AS number, formula.probability AS probability, formula.body AS formula
ORDER BY number LIMIT 500
