"""Choosing formats so that conversions move the fewest bytes: the problem, and its exact solver."""
