"""Ops that forward a tensor: conversions, ordering, communication and the parts of a loop."""

from collections.abc import Sequence

from passlens.ir import UNKNOWN_DIM, UNKNOWN_RANK, Device, Port, Shape
from passlens.ir.device_shapes import needs_padding, pad_shape
from passlens.ir.port import Ranges
from passlens.ir.shapes import has_rank, is_static
from passlens.ops.shape_rules.common import like, product, resized, shape_rule
from passlens.ops.site import ShapeError, Site, Undecidable

UNBOUNDED = (1, -1)
"""GE's range for a size of which nothing is known."""


@shape_rule(
    """Data Const Variable NetOutput GetNext NoOp Call Partial SwitchLayer StateSetItem Send Recv
    Receive StreamActive StreamSwitch AtomicAddrClean StackPush StackPop Print Assert
    ScalarSummary TensorSummary ImageSummary HistogramSummary
    If Case While For Loop Scan PartitionedCall"""
)
def as_stated(site: Site) -> list[Port]:
    """Infer nothing: the outputs come from the file or from a subgraph."""
    return []


@shape_rule("UpdateState")
def monad(site: Site) -> list[Port]:
    return [Port("monad")]


@shape_rule("MakeTuple")
def make_tuple(site: Site) -> list[Port]:
    """A tuple of numbers that the file types as a vector stays one."""
    if len(site.outputs) != 1:
        return []
    return [like(site.outputs[0]) if site.outputs[0].dtype else Port("tuple")]


@shape_rule("Cond")
def condition(site: Site) -> list[Port]:
    return [Port("bool", ())]


@shape_rule("EnvironGet")
def stored_gradient(site: Site) -> list[Port]:
    """Its last input is what it gives if nothing is stored."""
    return [like(site.input(2))]


@shape_rule("DType")
def dtype_of(site: Site) -> list[Port]:
    return [Port("type")]


@shape_rule(
    """Identity StopGradient TensorMove MemcpyAsync Depend Load GetRefKey GetRefValue GetRefOrigin
    Enter Exit NextIteration LoopCond AllReduce Broadcast IdentityN ListToTuple"""
)
def handed_on(site: Site) -> list[Port]:
    ports = site.inputs[: max(len(site.outputs), 1)]
    return [Port() if port is None else like(port) for port in ports]


@shape_rule("TupleGetItem")
def tuple_element(site: Site) -> list[Port]:
    if not (picked := site.input()).is_tensor:
        raise Undecidable
    return [Port(picked.dtype, ()) if "element" in site.attrs else like(picked)]


@shape_rule("TransData TransDataRNN Translate Four2Five Five2Four ReFormat")
def converted(site: Site) -> list[Port]:
    """A conversion changes only the device side, unless a file writes it on the logical one."""
    source, result = site.input(), site.outputs[0] if site.outputs else Port()
    packed = [port.physical for port in (source, result) if not port.is_default]
    rank = len(result.shape or ())
    if packed and has_rank(source.shape) and (dims := repadded(source.shape, rank, packed[0])):
        return [Port(result.dtype, dims)]
    if not result.format or result.format == source.logical_format:
        return [like(source, result.dtype)]
    if result.shape is not None:
        return []
    return [Port(result.dtype or source.dtype, source.laid_out(result.format).physical.shape)]


def repadded(shape: Shape, rank: int, packed: Device) -> Shape | None:
    """A short shape lifted to the rank that a packed format needs, or such a shape cut back."""
    short, long = sorted((len(shape), rank))
    if not needs_padding(packed.format, short):
        return None
    labels = tuple(range(2, 2 + short))
    padded = pad_shape(labels, packed.format, packed.reshape_type)
    if len(padded) != long:
        return None
    if len(shape) == short:
        return pad_shape(shape, packed.format, packed.reshape_type)
    dims = tuple([shape[padded.index(label)] for label in labels])
    return dims if product(dims) == product(shape) else None


@shape_rule("AllGather ReduceScatter")
def across_devices(site: Site) -> list[Port]:
    shape, devices = site.shape(), site.number("rank_size")
    if not shape or devices < 1:
        raise Undecidable
    rows = product((shape[0], devices)) if site.base == "AllGather" else shape[0] // devices
    return [resized(site.input(), [rows, *shape[1:]])]


@shape_rule("Switch")
def switch(site: Site) -> list[Port]:
    """GE's sends its data to one of two outputs; MindSpore's chooses between two functions."""
    return [] if site.dialect == "mindspore" else [like(site.input())] * 2


@shape_rule("Merge")
def merge(site: Site) -> list[Port]:
    """The edge that closes a loop has no shape until the body has been visited."""
    if not (arrived := [port for port in site.inputs if port and port.shape is not None]):
        raise Undecidable
    result = joined(arrived)
    if has_rank(result.shape) and not is_static(result.shape):
        columns = zip(*[dim_ranges(port) for port in arrived], strict=True)
        result = result.replace(shape_range=tuple(map(_union, columns)))
    return [result, Port("int32", ())]


def joined(ports: Sequence[Port]) -> Port:
    """What is known of a tensor that may be any one of these."""
    first, dtype = ports[0], common_dtype(ports)
    shapes = [port.shape for port in ports if has_rank(port.shape)]
    if len(shapes) < len(ports) or len({len(shape) for shape in shapes}) > 1:
        return Port(dtype, UNKNOWN_RANK)
    columns = zip(*shapes, strict=True)
    dims = tuple([column[0] if len(set(column)) == 1 else UNKNOWN_DIM for column in columns])
    return Port(dtype, dims, first.format, shape_range=first.shape_range)


def common_dtype(ports: Sequence[Port]) -> str | None:
    dtypes = list(dict.fromkeys(port.dtype for port in ports if port.dtype))
    if len(dtypes) > 1:
        raise ShapeError(f"one tensor would be both {dtypes[0]} and {dtypes[1]}")
    return next(iter(dtypes), None)


def dim_ranges(port: Port) -> Ranges:
    """The range of each dim, whether or not the port states one."""
    shape, stated = port.shape or (), port.shape_range or ()
    ranges = stated if len(stated) == len(shape) else (UNBOUNDED,) * len(shape)
    return tuple(
        [(dim, dim) if dim >= 0 else span for dim, span in zip(shape, ranges, strict=True)]
    )


def _union(ranges: Ranges) -> tuple[int, int]:
    lows, highs = zip(*ranges, strict=True)
    return min(lows), -1 if -1 in highs else max(highs)
