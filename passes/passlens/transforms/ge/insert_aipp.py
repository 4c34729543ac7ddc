"""insert-aipp, after the insertion of AIPP in GE's graph preparation."""

from collections.abc import Iterator

from passlens.engine import Pass, PassError, Rewriter, Role, Step, register
from passlens.engine.atc_options import AippConfig
from passlens.engine.reasons import reason
from passlens.ir import Input, Node, Port
from passlens.ir.dtypes import bit_width
from passlens.ir.shapes import shape_text
from passlens.ops import definition_of
from passlens.ops.boundary import MODEL_INPUT
from passlens.targets.candidates import rows
from passlens.targets.operands import request_for

_MOST_CHANNELS = 4
_USUAL, _SMALL = "NC1HWC0", "NC1HWC0_C04"


@register
class InsertAipp(Pass):
    """Make an input a uint8 image, which an Aipp writes in the format that a convolution reads.

    It acts on the inputs that atc's `--insert_op_conf` names.
    """

    name = "insert-aipp"
    roles = (Role.SETS_BOUNDARY,)

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for name, config in rewriter.settings.atc.aipp.items():
            if name in rewriter.graph:
                yield insert_aipp(rewriter, rewriter.graph[name], config)


def insert_aipp(rewriter: Rewriter, data: Node, config: AippConfig) -> Step:
    tensor = data.outputs[0]
    if rewriter.settings.atc.input_format == "NHWC":
        tensor = tensor.replace(format="NHWC")
    image = _image(data, tensor, config)
    dtype = tensor.dtype if bit_width(tensor.dtype) == 8 else "float16"
    format = _written_format(rewriter, data)
    written = tensor.laid_out(format, dtype, c0=rewriter.target.c0(dtype))
    uses = rewriter.graph.uses(data.out())
    aipp = rewriter.add(
        "Aipp",
        [Input(data.out(), image.laid_out("NHWC"))],
        [written],
        origin=data,
        name=f"{data.name}_0_aipp",
        attrs={MODEL_INPUT: data.name, "input_format": config.pixel_format or "dynamic"},
    )
    rewriter.redirect(data.out(), aipp.out(), uses)
    rewriter.set_output(data, 0, image)
    why = aipp_inserted(
        input=data.name,
        pixels=config.pixel_format,
        shape=list(image.shape or ()),
        writes=str(written.physical),
    )
    return rewriter.commit(aipp, why, exactness="precision-changing")


def _image(data: Node, tensor: Port, config: AippConfig) -> Port:
    """The image that the compiled model takes in place of `tensor`."""
    shape, order = tensor.shape or (), "NHWC" if tensor.format == "NHWC" else "NCHW"
    dims = dict(zip(order, shape, strict=False))
    if len(shape) != len(order) or dims["C"] > _MOST_CHANNELS:
        why = aipp_needs_image(input=data.name, shape=list(shape), order=order, place=config.place)
        raise PassError(data, why)
    size = dims["H"], dims["W"]
    if any(0 < made != wanted > 0 for made, wanted in zip(config.result_size, size, strict=True)):
        why = aipp_size_differs(
            input=data.name, makes=list(config.result_size), reads=list(size), place=config.place
        )
        raise PassError(data, why)
    height, width = (given or own for given, own in zip(config.image_size, size, strict=True))
    return Port("uint8", (dims["N"], height, width, config.channels or dims["C"]), "NHWC")


def _written_format(rewriter: Rewriter, data: Node) -> str:
    """NC1HWC0, unless only convolutions read the input and they will take another format."""
    graph, wanted = rewriter.graph, set[str]()
    for reader in graph.consumers(data):
        if definition_of(reader).name != "Conv2D":
            return _USUAL
        request = request_for(graph, reader)
        offered = [row.ports[0].physical.format for row in rows(rewriter.target.for_ge, request)]
        is_small = rewriter.settings.atc.small_channel and request.groups == 1
        choices = (_SMALL, _USUAL) if is_small else (_USUAL,)
        wanted.add(next((each for each in (*choices, *offered) if each in offered), _USUAL))
    return wanted.pop() if len(wanted) == 1 else _USUAL


@reason("aipp-inserted")
def aipp_inserted(*, input: str, pixels: str | None, shape: list[int], writes: str) -> str:
    kind = f"in {pixels}" if pixels else "whose pixel format is set at run time"
    return (
        f"{input} becomes a uint8 image {shape_text(tuple(shape))} {kind}. Aipp writes it as "
        f"{writes}, in place of a Cast and a TransData."
    )


@reason("aipp-needs-image")
def aipp_needs_image(*, input: str, shape: list[int], order: str, place: str) -> str:
    return (
        f"{place}: AIPP needs an image of at most {_MOST_CHANNELS} channels, but {input} is "
        f"{shape_text(tuple(shape))} in {order}."
    )


@reason("aipp-size-differs")
def aipp_size_differs(*, input: str, makes: list[int], reads: list[int], place: str) -> str:
    return (
        f"{place}: AIPP makes an image {makes[0]} high and {makes[1]} wide, but {input} is "
        f"{reads[0]} high and {reads[1]} wide. Crop, resize or pad it to that size."
    )
