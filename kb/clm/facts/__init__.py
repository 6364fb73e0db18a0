"""What is known: the facts, the ticks that a log covers, and the evidence of one question."""
