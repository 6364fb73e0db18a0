"""Fetching and running the private Neo4j."""
