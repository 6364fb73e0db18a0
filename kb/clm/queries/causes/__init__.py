"""`causes`: what departed from the model, upstream of some targets."""
