"""From formulas and evidence to the ground network that one question needs."""
