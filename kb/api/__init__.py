"""The objects behind the public API."""
