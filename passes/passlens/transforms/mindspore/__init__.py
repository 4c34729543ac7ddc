"""Passes that model MindSpore's Ascend back end."""
