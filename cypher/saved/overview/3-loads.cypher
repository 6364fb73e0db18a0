// Which files of facts were loaded?
// A load that is not published is unfinished, and its facts do not count.
MATCH (:CausalModel {model: $model})<-[:INTO]-(load:Load)
RETURN load.number AS load, load.state AS state, load.added AS added, load.files AS files, toString(load.created) AS created
ORDER BY load DESC LIMIT 50
