"""A model's facts in the database: loading them, taking them back, and reading them."""
