// Which ground signals of one signal have a stored reading that a band may have named?
UNWIND [$signal, 'starts ' + $signal] AS predicate
MATCH (n:Event {model: $model, predicate: predicate})
USING INDEX SEEK n:Event(model, predicate, tick)
WHERE n.tick IS NOT NULL AND n.load IS NOT NULL AND n.args[-1] IN $levels
RETURN DISTINCT n.args[..-1] AS args
