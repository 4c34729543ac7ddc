"""What can be learnt from a graph or a trace. Nothing here edits one."""
