"""The models that `kb demo` loads."""
