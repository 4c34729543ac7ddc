"""The op judge of GE's fusion engine: ordered rows, filtered port by port."""
