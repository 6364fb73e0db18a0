// Which ticks do the files of each of a model's published loads span?
MATCH (:CausalModel {model: $model})<-[:INTO]-(load:Load {state: 'published'})
RETURN collect(load.spans) AS spans
