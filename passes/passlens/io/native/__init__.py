"""PassLens's own graph formats: graph JSON and the text form."""
