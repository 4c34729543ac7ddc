"""Passes that both pipelines run."""
