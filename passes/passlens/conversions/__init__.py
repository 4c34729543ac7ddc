"""The rules about conversions. They are pure: nothing here edits a graph or runs a pass."""
