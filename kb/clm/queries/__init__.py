"""The verbs, one to a file, with the graphs and stories that they answer in."""
