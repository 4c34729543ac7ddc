"""How select-kernels narrows a node's kernels down to one: first by dtype, then by score."""
