"""The words for each kind of clause. A clause is one difference in a node that stays, as JSON."""

from typing import Any

from passlens.timeline.wording import a, listed, short

Clause = dict[str, Any]
"""Its `kind`, and the facts of that kind."""
Quote = str | int
"""A value as text; or, if it may hold a constant's elements, its index in the fact `values`."""

CODES = {
    "op": "op-changed",
    **dict.fromkeys(["producers", "lost-producers", "input-order"], "rewired"),
    **dict.fromkeys(["predecessors", "lost-predecessors"], "reordered"),
    "types": "types-changed",
    **dict.fromkeys(["layout", "kernel", "held"], "layout-chosen"),
    **dict.fromkeys(["constant-kind", "value"], "value-changed"),
    **dict.fromkeys(["attributes", "lost-attributes"], "attributes-changed"),
    **dict.fromkeys(["outputs", "port", "blocking", "lost-kernel"], "changed"),
    **dict.fromkeys(["subgraphs", "original-names", "label"], "changed"),
}
"""The reason code of each kind."""


def clause_text(clause: Clause, values: list[str] | None) -> str:
    """What follows the node's name in a sentence."""

    def quoted(quote: Quote) -> str:
        if isinstance(quote, str):
            return quote
        return "(left out)" if values is None else values[quote]

    match clause:
        case {"kind": "op", "was": was, "now": now}:
            return f"is now {a(now)}, no longer {a(was)}"
        case {"kind": "producers", "now": now, "was": was}:
            is_state = clause["is_state"]
            verb = "is now ordered by the side-effect state of" if is_state else "now reads"
            if clause["is_other_output"]:
                return f"{verb} another output of {listed(now)}"
            return f"{verb} {listed(now)}" + (f" instead of {listed(was)}" if was else "")
        case {"kind": "lost-producers", "was": was}:
            return f"no longer reads {listed(was)}"
        case {"kind": "input-order"}:
            return "reads the same tensors at other inputs"
        case {"kind": "predecessors", "now": now}:
            return f"now runs after {listed(now)}"
        case {"kind": "lost-predecessors", "was": was}:
            return f"no longer waits for {listed(was)}"
        case {"kind": "types", "was": []}:
            return f"went through inference: it {_transition(clause)}"
        case {"kind": "types" | "layout"}:
            return f"now {_transition(clause)}{_effect(clause)}"
        case {"kind": "kernel", "now": now}:
            return f"was given a kernel for the model's own {listed(now)}{_effect(clause)}"
        case {"kind": "held", "now": now}:
            return f"is now held on the device as {listed(now)}"
        case {"kind": "constant-kind", "was": was, "now": now}:
            return f"is now a {now} instead of a {was}"
        case {"kind": "value", "was": was, "now": now} if values is not None:
            return f"now holds {quoted(now)} instead of {quoted(was)}"
        case {"kind": "value"}:
            return "holds another value"
        case {"kind": "attributes", "changes": changes}:
            return "now has " + listed(
                f"{each['name']} = {quoted(each['now'])}"
                + (f" (was {quoted(each['was'])})" if "was" in each else "")
                for each in changes
            )
        case {"kind": "lost-attributes", "was": was}:
            return f"no longer has the attribute {listed(was)}"
        case {"kind": "outputs", "was": was, "now": now}:
            return f"now has {now} outputs, not {was}"
        case {"kind": "port", "field": field, "was": was, "now": now}:
            return f"has a port with the {field} {quoted(now)} instead of {quoted(was)}"
        case {"kind": "blocking"}:
            return "has a port with other blocking"
        case {"kind": "lost-kernel"}:
            return "no longer has a kernel"
        case {"kind": "subgraphs", "now": now}:
            return f"now holds {listed(map(short, now))}"
        case {"kind": "original-names", "now": now}:
            return f"now stands for {listed(now)} of the model"
        case {"kind": "label"}:
            return "has another name or source line"
    raise ValueError(f"unknown clause: {clause}")


def _transition(clause: Clause) -> str:
    """Word a change, as in `reads NC1HWC0 and FRACTAL_Z, and writes NC1HWC0, instead of NCHW`."""
    reads, writes = listed(clause["reads"]), listed(clause["writes"])
    verb = "writes" if clause["has_inputs"] else "gives"
    sides = [f"{word} {side}" for word, side in (("reads", reads), (verb, writes)) if side]
    now = f"reads and writes {reads}" if reads == writes else ", and ".join(sides)
    if not clause["was"]:
        return now
    return f"{now}{',' if ',' in now else ''} instead of {listed(clause['was'])}"


def _effect(clause: Clause) -> str:
    if "gives" in clause:
        return f"; {clause['producer']} gives {clause['gives']}, so that edge needs converting"
    return f", following its producer {clause['producer']}" if "producer" in clause else ""
