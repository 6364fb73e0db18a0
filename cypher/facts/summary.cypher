// What do a model's facts amount to, up to this load? No row if the load has been taken back.
MATCH (:CausalModel {model: $model})<-[:INTO]-(load:Load {number: $published, state: 'published'})
RETURN load.summary AS summary
