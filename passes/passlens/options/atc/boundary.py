"""atc's flags for the dtype and format of inputs and outputs."""

from msgspec.structs import replace

from passlens.conversions.kinds import is_compiled
from passlens.engine.atc_options import AtcOptions, OutNode
from passlens.engine.atc_words import Flags, atc_error, split_list
from passlens.errors import unknown_name
from passlens.ir import Graph
from passlens.ops.boundary import graph_inputs, net_output
from passlens.options.atc.values import known_input, one_of, switch

_OUTPUT_TYPES = {
    "FP16": "float16",
    "FP32": "float32",
    "DOUBLE": "float64",
    "HIF8": "hifloat8",
    "FP8E5M2": "float8_e5m2",
    "FP8E4M3FN": "float8_e4m3fn",
} | {
    f"{kind}{bits}".upper(): f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)
}


def with_inputs(graph: Graph, flags: Flags, atc: AtcOptions) -> AtcOptions:
    names = split_list(flags.get("input_fp16_nodes", ""))
    inputs = [node.name for node in graph_inputs(graph)] if names else []
    fp16 = tuple([known_input(name, inputs, "input_fp16_nodes") for name in names])
    packed = _switched_on(flags, "is_input_adjust_hw_layout", len(fp16), "--input_fp16_nodes")
    return replace(atc, fp16_inputs=fp16, packed_inputs=tuple([fp16[at] for at in packed]))


def with_outputs(graph: Graph, flags: Flags, atc: AtcOptions) -> AtcOptions:
    if flags.keys().isdisjoint({"out_nodes", "output_type", "is_output_adjust_hw_layout"}):
        return atc
    listed, end = split_list(flags.get("out_nodes", "")), net_output(graph)
    # A compiled graph returns its out_nodes already, perhaps under the names of fused nodes.
    if listed and not is_compiled(graph):
        atc = replace(atc, out_nodes=tuple([_output(graph, item) for item in listed]))
    count = len(listed) or (len(end.inputs) if end else 0)
    if not count:
        raise atc_error("the graph does not list its outputs, so name them here", "out_nodes")
    packed = _switched_on(flags, "is_output_adjust_hw_layout", count, "the list of outputs")
    dtypes = dict.fromkeys(packed, "float16") | _output_dtypes(graph, flags, listed, count)
    return replace(atc, output_dtypes=dtypes, packed_outputs=tuple(packed))


def _switched_on(flags: Flags, flag: str, count: int, of_what: str) -> list[int]:
    """The positions that a list of true and false switches on."""
    values = split_list(flags.get(flag, "").replace(";", ","), ",")
    positions = [at for at, value in enumerate(values) if switch(value, flag)]
    if positions and positions[-1] >= count:
        raise atc_error(f"value {positions[-1] + 1} is true, but {of_what} has {count}", flag)
    return positions


def _output(graph: Graph, item: str, flag: str = "out_nodes") -> OutNode:
    """Find `node:index`, or one of an ONNX model's outputs by its name."""
    name, _, digits = item.rpartition(":")
    if not (name and digits.isdecimal() and len(digits) < 10):
        name, digits = item, "0"
    if name in graph and (node := graph[name]).owner is None:
        if int(digits) >= len(node.outputs):
            raise atc_error(f"{name} has no output {digits}", flag)
        return OutNode(name, int(digits))
    end = net_output(graph)
    for output, edge in zip(end.attrs.get("names", ()), end.inputs, strict=False) if end else ():
        if output in (item, name) and edge.source:
            return OutNode(graph[edge.source.node].name, edge.source.index)
    known = [node.name for node in graph.members(None) if node.constant is None]
    raise atc_error(
        f"write node:index or an output's name; {unknown_name('node', name, known)}", flag
    )


def _output_dtypes(graph: Graph, flags: Flags, listed: list[str], count: int) -> dict[int, str]:
    flag, dtypes = "output_type", dict[int, str]()
    for item in split_list(flags.get(flag, "")):
        output, _, name = item.rpartition(":")
        dtype = one_of(name, _OUTPUT_TYPES, flag)
        if not output:
            dtypes = dict.fromkeys(range(count), dtype) | dtypes
        elif output in listed:
            dtypes[listed.index(output)] = dtype
        else:
            outputs = [_output(graph, each) for each in listed]
            if (found := _output(graph, output, flag)) not in outputs:
                raise atc_error(f"'{output}' must be in --out_nodes too", flag)
            dtypes[outputs.index(found)] = dtype
    return dtypes
