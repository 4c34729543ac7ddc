"""The words in which an op is described: its family, its traits and the roles of its operands."""

from typing import Literal, get_args

Family = Literal[
    "io",
    "constant",
    "convolution",
    "matrix",
    "normalization",
    "pooling",
    "activation",
    "elementwise",
    "reduction",
    "movement",
    "conversion",
    "state",
    "control",
    "plumbing",
    "other",
]

PublicTrait = Literal[
    "virtual",  # no kernel runs for it
    "reshape",  # only relabels the shape of its first input
    "side-effect",  # two equal ones must both run
    "in-place",  # writes some of its inputs
    "communication",
]
"""The traits that the REST API lists."""

PUBLIC_TRAITS: tuple[PublicTrait, ...] = get_args(PublicTrait)

Trait = Literal[
    PublicTrait,
    # Data flow
    "source",  # its value comes from outside the graph
    "forwards",  # its output is its first input, or an element of it
    "reads-tuple",  # MindSpore passes its operands as one tuple
    "commutative",  # its two operands may change places
    # Control flow
    "loop",  # runs its subgraphs repeatedly
    "branch",  # runs one of its subgraphs
    "structured",  # its inputs and outputs match those of its subgraphs by position
    "back-edge",  # closes a loop, so its consumers cannot wait for it
    # Values of small tensors
    "monotonic",  # in each operand, so its extremes follow from theirs
    "moves-elements",  # each element of its result is an element of an operand
    "reads-shape",  # reads its input's shape, and none of its elements
    "splits",  # its outputs are consecutive parts of its input
    "fills",  # repeats one number
    "float-arguments",  # its output shape or value depends on small float inputs
    # Kernel selection and conversions
    "reversed-in-ge",  # GE orders its operands the other way round from the kernel tables
    "fixed-dtypes",  # no Cast may be merged into its kernel
    "refreshes-shape",  # MindSpore updates its output shape when it unpacks that output
]

OperandRole = Literal[
    "data",
    "filter",  # the weight of a convolution or a matrix product
    "bias",
    "per-channel",  # a vector with one element for each channel
    "indices",
    "fused",  # an operand of an element-wise op that a compiler fused in
    "argument",  # only configures the op, so kernel tables do not list it
    "axis",  # an argument that is an integer scalar, at any position
    "sizes",  # an argument that is an integer vector, at any position
]

ARGUMENT_ROLES: frozenset[OperandRole] = frozenset({"argument", "axis", "sizes"})
