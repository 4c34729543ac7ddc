"""Small pieces of English that messages share."""


def counted(count: int, noun: str) -> str:
    """A count with its noun, as in `1 step` and `1,200 steps`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
