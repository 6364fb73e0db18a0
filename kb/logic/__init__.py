"""Formulas, causal models, questions and their worlds, and the grammar that spells them."""
