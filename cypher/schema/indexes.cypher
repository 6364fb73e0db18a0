// The constraints and indexes. Each constraint includes `model`, so that it binds no one else's nodes.
CREATE CONSTRAINT causal_kb_schema IF NOT EXISTS FOR (n:CausalSchema) REQUIRE n.version IS UNIQUE;
CREATE CONSTRAINT causal_kb_model IF NOT EXISTS FOR (n:CausalModel) REQUIRE n.model IS UNIQUE;
CREATE CONSTRAINT causal_kb_atom IF NOT EXISTS FOR (n:Atom) REQUIRE (n.model, n.name) IS UNIQUE;
CREATE CONSTRAINT causal_kb_variable IF NOT EXISTS FOR (n:Variable) REQUIRE (n.model, n.name) IS UNIQUE;
CREATE CONSTRAINT causal_kb_predicate IF NOT EXISTS FOR (n:Predicate) REQUIRE (n.model, n.name) IS UNIQUE;
CREATE CONSTRAINT causal_kb_entity IF NOT EXISTS FOR (n:Entity) REQUIRE (n.model, n.type, n.name) IS UNIQUE;
CREATE CONSTRAINT causal_kb_answer IF NOT EXISTS FOR (n:Answer) REQUIRE (n.model, n.id) IS UNIQUE;
CREATE INDEX causal_kb_model_name IF NOT EXISTS FOR (n:CausalModel) ON (n.name);
CREATE INDEX causal_kb_answer_id IF NOT EXISTS FOR (n:Answer) ON (n.id);
CREATE INDEX causal_kb_formula IF NOT EXISTS FOR (n:Formula) ON (n.model);
CREATE INDEX causal_kb_atom_observed IF NOT EXISTS FOR (n:Atom) ON (n.model, n.observed);
CREATE INDEX causal_kb_load IF NOT EXISTS FOR (n:Load) ON (n.model);
CREATE INDEX causal_kb_event_time IF NOT EXISTS FOR (n:Event) ON (n.model, n.predicate, n.tick);
CREATE INDEX causal_kb_event IF NOT EXISTS FOR (n:Event) ON (n.model, n.predicate, n.args, n.tick);
CREATE INDEX causal_kb_non_event_time IF NOT EXISTS FOR (n:NonEvent) ON (n.model, n.predicate, n.tick);
CREATE INDEX causal_kb_non_event IF NOT EXISTS FOR (n:NonEvent) ON (n.model, n.predicate, n.args, n.tick);
CREATE INDEX causal_kb_static_fact IF NOT EXISTS FOR (n:StaticFact) ON (n.model, n.predicate, n.args);
CREATE INDEX causal_kb_root IF NOT EXISTS FOR (n:Root) ON (n.model, n.impact);
