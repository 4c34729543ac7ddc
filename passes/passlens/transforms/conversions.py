"""Building and removing conversions. An inserted one changes only a tensor's device side."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from passlens.engine import Rewriter
from passlens.ir import NO_ATTRS, Attrs, Input, Node, Port, Ref, formats, freeze
from passlens.ir.device_shapes import CUBE, needs_padding, pad_shape
from passlens.ir.dtypes import short_name
from passlens.ir.shapes import has_rank, is_static
from passlens.ops import definition_of
from passlens.ops.plumbing import hands_on, is_ordering_input

INTERNAL_OUTPUT = "internal_output"
"""The port attribute that marks an output which another graph reads as the device holds it."""

_RNN_SIZES = ("input_size", "hidden_size")


def needs_transdata(port: Port) -> bool:
    """Whether the port's layout differs from the default in memory, not only in name."""
    if port.is_default or not port.is_tensor:
        return False
    return port.physical.format == "ND_RNN_BIAS" or not is_layout_free(port)


def is_layout_free(port: Port) -> bool:
    """A scalar, or a vector of whole blocks, lies the same way in every format."""
    shape = port.shape
    return shape is not None and (not shape or (len(shape) == 1 and shape[0] % CUBE == 0))


@lru_cache(maxsize=8192)
def tensor_of(port: Port) -> Port:
    """The description alone, without what belongs to the port that held it."""
    return Port(port.dtype, port.shape, port.format, port.device, port.shape_range)


def add_cast(rewriter: Rewriter, source: Ref, have: Port, dtype: str | None, origin: Node) -> Node:
    """A Cast of the tensor that `have` describes, in the format that it is in."""
    have, result, attrs = _cast_parts(have, dtype)
    return rewriter.add("Cast", [Input(source, have)], [result], origin=origin, attrs=attrs)


def add_transdata(rewriter: Rewriter, source: Ref, have: Port, want: Port, origin: Node) -> Node:
    """One TransData. For an RNN format it is a TransDataRNN, with the sizes of `origin`."""
    have, want, attrs = _transdata_parts(have, want)
    op = "TransData"
    if have.physical.format in formats.RNN or want.physical.format in formats.RNN:
        op = "TransDataRNN"
        attrs = attrs.updated({key: origin.attrs.get(key, CUBE) for key in _RNN_SIZES})
    return rewriter.add(op, [Input(source, have)], [want], origin=origin, attrs=attrs)


def add_packing(rewriter: Rewriter, source: Ref, want: Port, origin: Node) -> list[Node]:
    """From the default layout into that of `want`: a TransData, after a Reshape if it is short."""
    plain, padded = _plain_sides(want)
    if padded is plain:
        return [add_transdata(rewriter, source, plain, want, origin)]
    reshape = _add_reshape(rewriter, source, plain, padded, origin)
    return [reshape, add_transdata(rewriter, reshape.out(), padded, want, origin)]


def add_unpacking(rewriter: Rewriter, source: Ref, have: Port, origin: Node) -> list[Node]:
    """From the layout of `have` to the default: a TransData, then a Reshape if it is short."""
    plain, padded = _plain_sides(have)
    transdata = add_transdata(rewriter, source, have, padded, origin)
    if padded is plain:
        return [transdata]
    return [transdata, _add_reshape(rewriter, transdata.out(), padded, plain, origin)]


def transdata_attrs(have: Port, want: Port) -> Attrs:
    return _transdata_parts(have, want)[2]


def splice_after(rewriter: Rewriter, output: Ref, uses: Iterable[Ref], last: Node) -> None:
    """Make `uses` read `last`, which converts `output`. An internal mark moves along."""
    graph = rewriter.graph
    rewriter.redirect(output, last.out(), uses)
    port = graph.port(output)
    if port.attrs.get(INTERNAL_OUTPUT):
        unmarked = port.replace(attrs=port.attrs.without(INTERNAL_OUTPUT))
        rewriter.set_output(graph[output.node], output.index, unmarked)
        marked = graph.port(last.out()).replace(attrs=freeze({INTERNAL_OUTPUT: True}))
        rewriter.set_output(last, 0, marked)
    describe_downstream(rewriter, last.out())


def data_uses(rewriter: Rewriter, output: Ref) -> list[Ref]:
    """The inputs that read an output for its data, and not only to run after it."""
    graph = rewriter.graph
    return [use for use in graph.uses(output) if not is_ordering_input(graph[use.node], use.index)]


def describe_downstream(rewriter: Rewriter, output: Ref, *, hand_on: bool = True) -> None:
    """Plumbing has no layout of its own, so its ports repeat the device side of what feeds it."""
    graph = rewriter.graph
    pending, seen = [output], {output}
    while pending:
        device = graph.port(source := pending.pop()).device
        for use in graph.uses(source):
            reader = graph[use.node]
            if definition_of(reader).family != "plumbing":
                continue
            passes_it = hand_on and use.index == 0 and hands_on(reader) and bool(reader.outputs)
            if passes_it or is_ordering_input(reader, use.index):
                port = reader.inputs[use.index].port
                rewriter.set_input(reader, use.index, port=port.with_device(device))
            if passes_it and reader.out() not in seen:
                rewriter.set_output(reader, 0, reader.outputs[0].with_device(device))
                seen.add(reader.out())
                pending.append(reader.out())


def remove_unread(rewriter: Rewriter, nodes: Iterable[Node | None]) -> None:
    """Remove those of `nodes` that nothing reads any more, then the constants only they read."""
    graph = rewriter.graph
    pending = [node for node in nodes if node is not None]
    for stale in pending:
        if stale.id not in graph or is_read(rewriter, node := graph[stale.id]):
            continue
        producers = (graph.producer(node, index) for index in range(len(node.inputs)))
        pending += [producer for producer in producers if producer and is_fixed_weight(producer)]
        if graph.is_used(node):
            rewriter.bypass(node, ())
        else:
            rewriter.remove(node)


def is_read(rewriter: Rewriter, node: Node) -> bool:
    return any(
        rewriter.graph.use_count(node.out(index)) or port.attrs.get(INTERNAL_OUTPUT)
        for index, port in enumerate(node.outputs)
    )


def is_fixed_weight(node: Node) -> bool:
    """A constant that nothing may write, so that it can be converted before the model loads."""
    return node.constant is not None and node.constant.kind != "parameter"


def is_kernel(node: Node) -> bool:
    return "virtual" not in definition_of(node).traits


def cast_text(cast: Node) -> str:
    before, after = cast.inputs[0].port.physical.dtype, cast.outputs[0].physical.dtype
    return f"{short_name(before)} to {short_name(after)}"


def _add_reshape(rewriter: Rewriter, source: Ref, have: Port, want: Port, origin: Node) -> Node:
    attrs = {"shape": want.shape}
    return rewriter.add("Reshape", [Input(source, have)], [want], origin=origin, attrs=attrs)


@lru_cache(maxsize=8192)
def _plain_sides(packed: Port) -> tuple[Port, Port]:
    """The tensor in its default layout, and the same lifted to the rank that its format needs."""
    side = packed.physical
    plain = tensor_of(packed).laid_out(formats.DEFAULT, side.dtype)
    if not has_rank(packed.shape) or not needs_padding(side.format, len(packed.shape)):
        return plain, plain
    shape = pad_shape(packed.shape, side.format, side.reshape_type)
    ranges = None
    if packed.shape_range and len(packed.shape_range) == len(packed.shape):
        bounds = zip(*packed.shape_range, strict=True)
        low, high = (pad_shape(bound, side.format, side.reshape_type) for bound in bounds)
        ranges = tuple(zip(low, high, strict=True))
    padded = Port(packed.dtype, shape, "NCDHW" if len(shape) == 5 else "NCHW", shape_range=ranges)
    return plain, padded.laid_out(formats.DEFAULT, side.dtype)


@lru_cache(maxsize=8192)
def _cast_parts(have: Port, dtype: str | None) -> tuple[Port, Port, Attrs]:
    have = tensor_of(have).with_device(have.physical)
    attrs = {"dst_type": dtype, "is_backend_cast": True, **_dynamic_mark(have)}
    return have, have.with_device_dtype(dtype), freeze(attrs)


@lru_cache(maxsize=8192)
def _transdata_parts(have: Port, want: Port) -> tuple[Port, Port, Attrs]:
    before, after = have.physical, want.physical
    attrs = {"src_format": before.format, "dst_format": after.format, **_dynamic_mark(have)}
    if (groups := max(before.groups, after.groups)) > 1:
        attrs["groups"] = groups
    return tensor_of(have), tensor_of(want), freeze(attrs)


def _dynamic_mark(port: Port) -> Mapping[str, Any]:
    return NO_ATTRS if is_static(port.shape) else {"is_dynamic_shape": True}
