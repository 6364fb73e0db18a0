"""Exact probabilities, likeliest states and prime implicants."""
