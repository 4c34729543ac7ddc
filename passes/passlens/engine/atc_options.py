"""What an atc command line tells the passes. Files that it names are held by content, not by path.

The chip, the precision mode and the input shapes are not here: they are settings of their own.
A selector is a node's name, or `OpType::T` for every node of the compiler's op type T.
"""

from msgspec import Struct

from passlens.targets.table import MixList


class PortDtypes(Struct, frozen=True, omit_defaults=True):
    """One line of a `--customize_dtypes` file."""

    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()


class AtcOptions(Struct, frozen=True, kw_only=True, omit_defaults=True):
    words: tuple[str, ...] = ()
    """The user's flags, less `--model`, `--output` and `--framework`, with bare file names."""
    files: dict[str, str] = {}
    """The text of each file that `words` names."""
    input_format: str | None = None
    small_channel: bool = False
    keep_dtype: tuple[str, ...] = ()
    """Selectors."""
    customize_dtypes: dict[str, PortDtypes] = {}
    """By selector."""
    mix_lists: dict[str, MixList] = {}
    """By the compiler's op type, the list that the user moved it to."""
    mix_list_removals: dict[str, MixList] = {}
    """By the compiler's op type, the list that the user took it from. There it becomes gray."""
    switches: dict[str, bool] = {}
    """Whether a fusion or merging pass is on, by the vendor's name for it."""

    def is_on(self, vendor_name: str) -> bool:
        """Whether the user left one of the vendor's passes switched on."""
        return self.switches.get(vendor_name, self.switches.get("ALL", True))
