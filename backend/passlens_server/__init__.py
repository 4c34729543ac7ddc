"""The PassLens service and command line. Nothing in this package is a public Python API."""
