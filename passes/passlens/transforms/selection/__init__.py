"""Passes that choose each node's kernel."""
