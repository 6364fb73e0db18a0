"""What Neo4j Browser shows: the saved queries, their guides, and the style of the graph."""
