"""Fitting the formulas that touch what nobody logged, by the likelihood of the whole ground network."""
