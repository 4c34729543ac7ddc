"""What an atc command line tells the passes. Files that it names are held by content, not by path.

Passes read the chip, the precision mode and the input shapes from settings of their own.
A selector is a node's name, or `OpType::T` for every node of the compiler's op type T.
"""

from msgspec import Struct

from passlens.ir import Node
from passlens.targets.table import MixList

ALL_UB = "UBFusion.ALL"
"""The switch for all buffer fusions. `ALL` is the one for all graph fusions."""
ALL_MERGING = "Merging.ALL"
"""The switch for GE's own merging passes, which a fusion switch file's `ALL` does not reach."""


class PortDtypes(Struct, frozen=True, omit_defaults=True):
    """One line of a `--customize_dtypes` file."""

    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()


class ShapeBounds(Struct, frozen=True):
    """The least and the greatest size of each dim. A greatest of -1 is unbounded."""

    low: tuple[int, ...]
    high: tuple[int, ...]


class OutNode(Struct, frozen=True):
    name: str
    index: int


class AippConfig(Struct, frozen=True, omit_defaults=True):
    """One `aipp_op` of an `--insert_op_conf` file. A size is (height, width); 0 is not stated."""

    place: str
    """Its file and line."""
    pixel_format: str | None = None
    """None in the dynamic mode, where it is chosen at run time."""
    channels: int | None = None
    image_size: tuple[int, ...] = (0, 0)
    result_size: tuple[int, ...] = (0, 0)
    """After cropping, resizing and padding."""


def selectors_of(node: Node, compiler_op: str) -> tuple[str, ...]:
    """List the selectors that name a node, strongest first. A fused node has its parts' names."""
    return node.name, *node.original_names, f"OpType::{compiler_op}"


class AtcOptions(Struct, frozen=True, kw_only=True, omit_defaults=True):
    words: tuple[str, ...] = ()
    """The user's flags, less `--model`, `--output` and `--framework`, with bare file names."""
    files: dict[str, str] = {}
    """The text of each file that `words` names."""
    warnings: tuple[str, ...] = ()
    """What reading them showed to be left out of the plan."""
    shapes: dict[str, tuple[int, ...]] = {}
    """The input shapes that the flags ask for, in the gear that is planned."""
    shape_ranges: dict[str, ShapeBounds] = {}
    gears: tuple[str, ...] = ()
    gear: str | None = None
    """The one that the user chose, in place of the largest."""
    input_format: str | None = None
    fp16_inputs: tuple[str, ...] = ()
    packed_inputs: tuple[str, ...] = ()
    aipp: dict[str, AippConfig] = {}
    """By the input's name."""
    out_nodes: tuple[OutNode, ...] = ()
    """The outputs to return in place of the model's."""
    output_dtypes: dict[int, str] = {}
    """By the output's position."""
    packed_outputs: tuple[int, ...] = ()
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

    def is_merging_on(self, vendor_name: str) -> bool:
        """Whether the user left one of GE's merging passes switched on."""
        return self.switches.get(vendor_name, self.switches.get(ALL_MERGING, True))

    def is_on(self, vendor_name: str, *, is_ub_fusion: bool = False) -> bool:
        """Whether the user left one of the vendor's passes switched on."""
        return self.switches.get(
            vendor_name, self.switches.get(ALL_UB if is_ub_fusion else "ALL", True)
        )
