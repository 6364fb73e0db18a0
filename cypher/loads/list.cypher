// Which loads has a model, the latest first?
MATCH (:CausalModel {model: $model})<-[:INTO]-(load:Load)
WITH load ORDER BY load.number DESC LIMIT $limit
RETURN load.number AS number, load.state AS state, load.files AS files, load.added AS added,
  load.already_known AS already_known, load.created AS created, load.fingerprint AS fingerprint,
  load.contents AS contents
