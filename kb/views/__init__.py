"""Text, JSON and pictures of results."""
