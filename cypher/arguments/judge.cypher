// Record what the evaluator found in a stored framework: each argument's status, and the stable extensions.
MATCH (answer:Answer {model: $model, id: $id})
WITH answer, COLLECT { MATCH (answer)-[:HAS]->(argument:Argument) RETURN argument ORDER BY argument.number } AS arguments
CALL (arguments) {
  UNWIND $statuses AS row
  WITH arguments[row[0]] AS argument, row[1] AS status
  SET argument:$(status)
}
UNWIND $extensions AS row
CREATE (answer)-[:HAS]->(extension:Extension)
SET extension = row[0], extension.model = $model
WITH arguments, extension, row
UNWIND row[1] AS at
WITH extension, arguments[at] AS argument
CREATE (extension)-[:CONTAINS]->(argument)
