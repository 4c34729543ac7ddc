"""Passes that model GE, the graph compiler behind atc."""
