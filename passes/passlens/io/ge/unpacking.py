"""A compiled model keeps its weights in device layouts. This gives back their logical order."""

from passlens.ir import Port, formats
from passlens.ir.constant import Array
from passlens.ir.device_shapes import FormatError, named_dims
from passlens.ir.shapes import element_count

_BLOCKED = ("NC1HWC0", "FRACTAL_Z", "FRACTAL_NZ")


def can_unpack(port: Port) -> bool:
    side, count = port.physical, element_count(port.shape)
    if not count:
        return False
    if _keeps_order(port):
        return count == element_count(side.shape)
    if side.groups > 1 or not (side.format in _BLOCKED or _is_permuted(port)):
        return False
    try:
        expected = port.laid_out(side.format, c0=side.c0, reshape_type=side.reshape_type)
    except FormatError:
        return False
    return expected.physical.shape == side.shape and len(side.shape or ()) >= 4


def unpack(array: Array, port: Port) -> Array:
    """Reorder an array from the device shape to the logical one. `port` must pass `can_unpack`."""
    side, shape, logical = port.physical, port.shape or (), port.logical_format
    if _keeps_order(port):
        return array.reshape(shape)
    if _is_permuted(port):
        return array.transpose([side.format.index(axis) for axis in logical])
    if side.format == "FRACTAL_NZ":
        *batch, across, down, tall, wide = array.shape
        rows, columns = (1, *shape)[-2:]
        matrix = array.reshape(*batch, across, down * tall, wide).swapaxes(-3, -2)
        return matrix.reshape(*batch, down * tall, -1)[..., :rows, :columns].reshape(shape)
    dims = named_dims(shape, logical, side.format, side.reshape_type)
    n, c, h, w = (dims[axis] for axis in "NCHW")
    if side.format == "FRACTAL_Z":
        _, blocks, filters, c0 = array.shape
        array = array.reshape(-1, h, w, blocks * filters, c0).transpose(3, 0, 1, 2, 4)
    nchw = array[:n].transpose(0, 1, 4, 2, 3).reshape(n, -1, h, w)[:, :c]
    order = "".join(dims) if len(shape) == 4 else "NCHW"
    return nchw.transpose(["NCHW".index(axis) for axis in order]).reshape(shape)


def _keeps_order(port: Port) -> bool:
    """Below full rank, a name such as NHWC says nothing of the order of the axes."""
    side = port.physical
    is_plain = side.format in formats.PLAIN and not _is_permuted(port)
    return port.is_default or (is_plain and side.shape == port.shape)


def _is_permuted(port: Port) -> bool:
    layout, logical = port.physical.format, port.logical_format
    is_same_axes = layout in formats.PLAIN and sorted(layout) == sorted(logical)
    return is_same_axes and len(port.shape or ()) == len(layout)
