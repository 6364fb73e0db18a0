"""Arguments, frameworks, stable extensions and verdicts (Bengel et al. 2024)."""
