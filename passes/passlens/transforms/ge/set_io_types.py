"""set-io-types, after GE's handling of a user's input and output options."""

from collections.abc import Iterator

from passlens.engine import Pass, Rewriter, Role, Step, register
from passlens.engine.reasons import reason
from passlens.ir import Node, Port
from passlens.ops.boundary import net_output
from passlens.transforms.support.editing import describe_downstream


@register
class SetIoTypes(Pass):
    """Give the graph's inputs and outputs the dtype and format that atc's flags ask for.

    The caller then hands over or takes back such a tensor, so the model need not convert it.
    """

    name = "set-io-types"
    roles = (Role.SETS_BOUNDARY,)

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        graph, atc = rewriter.graph, rewriter.settings.atc
        for name in atc.fp16_inputs:
            if name in graph:
                yield set_input_type(rewriter, graph[name], name in atc.packed_inputs)
        if atc.output_dtypes and (end := net_output(graph)):
            for index, dtype in sorted(atc.output_dtypes.items()):
                if index < len(end.inputs):
                    yield set_output_type(rewriter, end, index, dtype, index in atc.packed_outputs)


def set_input_type(rewriter: Rewriter, data: Node, is_packed: bool) -> Step:
    port = _handed_over(rewriter, data, data.outputs[0], "float16", is_packed)
    rewriter.set_output(data, 0, port)
    describe_downstream(rewriter, data.out())
    why = input_type_set(input=data.name, type=str(port.physical))
    return rewriter.commit(data, why, exactness="precision-changing")


def set_output_type(rewriter: Rewriter, end: Node, index: int, dtype: str, is_packed: bool) -> Step:
    maker = rewriter.graph.producer(end, index) or end
    port = _handed_over(rewriter, maker, end.inputs[index].port, dtype, is_packed)
    rewriter.set_input(end, index, port=port)
    why = output_type_set(output=index, producer=maker.name, type=str(port.physical))
    return rewriter.commit(end, why, exactness="precision-changing")


def _handed_over(rewriter: Rewriter, node: Node, port: Port, dtype: str, is_packed: bool) -> Port:
    if is_packed and len(port.shape or ()) == 4:
        return port.laid_out("NC1HWC0", dtype, c0=rewriter.target.c0(dtype))
    if is_packed:
        message = f"{node.name} stays in a plain format: NC1HWC0 is for a tensor of four dims."
        rewriter.warn(node, "atc-flag", message)
    return port.with_device_dtype(dtype)


@reason("input-type-set")
def input_type_set(*, input: str, type: str) -> str:
    return f"The caller hands over {input} as {type}, as atc's flags say."


@reason("output-type-set")
def output_type_set(*, output: int, producer: str, type: str) -> str:
    return f"The caller takes output {output}, from {producer}, as {type}, as atc's flags say."
