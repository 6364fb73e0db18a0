"""Ground formulas counted over a whole log at once, for learning and for the trace."""
