"""The exact methods that finish a part of a circuit: diagrams, elimination, SAT and branch and bound."""
