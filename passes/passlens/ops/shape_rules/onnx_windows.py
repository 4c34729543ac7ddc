"""Where the window of an ONNX convolution or pool goes, for shape rules and kernels alike.

Before opset 22 the onnx package counts a last window that starts in the padding. Runtimes do not.
"""

from typing import NamedTuple

from passlens.ir import UNKNOWN_DIM, Shape
from passlens.ops.site import ShapeError, Site


class Slide(NamedTuple):
    """A window's way along one axis. `before` and `after` are the padding."""

    size: int
    cells: int
    stride: int
    dilation: int
    before: int = 0
    after: int = 0
    rounds_up: bool = False
    may_overhang: bool = False
    """Runtimes round a pool's moves towards zero, so its one window may be a little too large."""

    @property
    def span(self) -> int:
        return (self.cells - 1) * self.dilation + 1

    @property
    def places(self) -> int:
        """How many places the window takes."""
        if min(self.size, self.cells) < 0:
            return UNKNOWN_DIM
        room = self.size + self.before + self.after - self.span
        is_up = self.rounds_up or (self.may_overhang and room < 0)
        moves = -(-room // self.stride) if is_up else room // self.stride
        if moves < -self.may_overhang:
            raise ShapeError(f"a window of {self.span} does not fit into {room + self.span}")
        return moves + 1 - (self.rounds_up and moves * self.stride >= self.size + self.before)

    def padded_by(self, total: int, more_before: bool) -> "Slide":
        before = total - total // 2 if more_before else total // 2
        return self._replace(before=before, after=total - before)

    def same(self, more_before: bool = False) -> "Slide":
        """Pad it so that it keeps the size at stride 1."""
        reach = (-(-self.size // self.stride) - 1) * self.stride + self.span
        return self.padded_by(max(reach - self.size, 0), more_before)


def slides(site: Site, sizes: Shape, window: Shape) -> list[Slide]:
    """The slide along each spatial axis."""
    mode, stated = site.attr("auto_pad", ""), _stated(site, sizes, window)
    if mode.startswith("SAME"):
        return [each.same(mode == "SAME_LOWER") for each in stated]
    rounds_up, is_pool = site.flag("ceil_mode"), len(site.inputs) == 1
    return [each._replace(rounds_up=rounds_up, may_overhang=is_pool) for each in stated]


def transposed_slides(site: Site, sizes: Shape, window: Shape) -> list[Slide]:
    """The slides of the convolution that a ConvTranspose reverses, so `size` is its output's."""
    mode, rank = site.attr("auto_pad", ""), len(sizes)
    extras = _numbers(site, "output_padding", rank, 0)
    wanted = site.ints("output_shape", default=())[-rank:]
    result = []
    for axis, each in enumerate(_stated(site, sizes, window)):
        whole = (each.size - 1) * each.stride + each.span + extras[axis]
        size = whole - each.before - each.after
        if len(wanted) == rank or mode.startswith("SAME"):
            size = wanted[axis] if len(wanted) == rank else min(each.size * each.stride, whole)
            each = each.padded_by(max(whole - size, 0), mode != "SAME_UPPER")
        if min(each.size, each.cells) < 0:
            size = size if len(wanted) == rank else UNKNOWN_DIM
        elif size < 1 <= each.size:
            raise ShapeError(f"a dim of its output would be {size}")
        result.append(each._replace(size=size))
    return result


def _stated(site: Site, sizes: Shape, window: Shape) -> list[Slide]:
    if len(window) != (rank := len(sizes)):
        raise ShapeError(
            f"the spatial axes of its data and its window differ: {rank} and {len(window)}"
        )
    strides, dilations = (_numbers(site, name, rank, 1) for name in ("strides", "dilations"))
    if min(*strides, *dilations, 1) < 1:
        raise ShapeError("its strides and dilations must be positive")
    is_explicit = site.attr("auto_pad", "") in ("", "NOTSET")
    pads = _numbers(site, "pads", 2 * rank, 0) if is_explicit else (0, 0) * rank
    return [*map(Slide, sizes, window, strides, dilations, pads[:rank], pads[rank:])]


def _numbers(site: Site, name: str, count: int, default: int) -> Shape:
    if len(values := site.ints(name, default=()) or (default,) * count) != count:
        raise ShapeError(f"its {name} must be {count} numbers, not {list(values)}")
    return values
