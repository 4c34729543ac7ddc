"""The switches by which a user turns one of the vendor's passes off."""

from passlens.engine.rewriter import Rewriter


class AskedSwitches(set[str]):
    """The switches that a run's passes looked at. Any other that a user set had no effect."""


def is_switched_on(rewriter: Rewriter, vendor_name: str, *, is_ub_fusion: bool = False) -> bool:
    rewriter.state(AskedSwitches).add(vendor_name)
    return rewriter.settings.atc.is_on(vendor_name, is_ub_fusion=is_ub_fusion)


def is_merging_on(rewriter: Rewriter, vendor_name: str) -> bool:
    rewriter.state(AskedSwitches).add(vendor_name)
    return rewriter.settings.atc.is_merging_on(vendor_name)
