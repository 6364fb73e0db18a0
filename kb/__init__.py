"""Exact causal and counterfactual answers, stored as graphs in Neo4j."""
