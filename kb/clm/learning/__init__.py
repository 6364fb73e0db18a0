"""Learning a causal logic model's formulas from its facts."""
