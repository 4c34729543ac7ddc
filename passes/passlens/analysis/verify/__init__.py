"""Holding a prediction against a real compile: a compiled model, a dump or a profile."""
