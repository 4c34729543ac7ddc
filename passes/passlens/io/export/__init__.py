"""Formats that are only written: DOT, pictures and networkx graphs."""
