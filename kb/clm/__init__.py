"""Causal logic models (Dash and Voortman): grounding, explanation, prediction, trace and learning."""
