"""Learning a model of normal operation from recordings of named variables."""
