"""Passes that infer shapes, values and value ranges."""
