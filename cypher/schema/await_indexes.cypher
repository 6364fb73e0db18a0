// Wait until new indexes can be used, since a query planned before then would scan.
CALL db.awaitIndexes(300)
