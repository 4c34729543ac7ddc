"""Matrix products and recurrent cells."""

from passlens.ir import Port, Shape
from passlens.ops.shape_rules.common import (
    axis_index,
    broadcast,
    like,
    of_rank,
    same_dim,
    shape_rule,
    shaped,
    stated_dtype,
    total,
)
from passlens.ops.shape_rules.convolution import accumulated_dtype
from passlens.ops.site import ShapeError, Site, Undecidable


def multiplied(left: Shape, right: Shape) -> Shape:
    """As NumPy multiplies: a vector on either side loses its axis."""
    if not left or not right:
        raise ShapeError("a scalar is no matrix")
    same_dim(left[-1], right[-min(len(right), 2)], "the inner dims")
    columns = right[-1:] if len(right) > 1 else ()
    return (*broadcast([left[:-2], right[:-2]]), *left[-2:-1], *columns)


def _transposed(shape: Shape, is_transposed: bool = True) -> Shape:
    return (*shape[:-2], *shape[:-3:-1]) if is_transposed else shape


@shape_rule("MatMul BatchMatMul MatMulExt")
def matrix_product(site: Site) -> list[Port]:
    # MindSpore 2 passes the two flags as inputs, where the others have a bias.
    has_flag_inputs = site.has(3) and site.input(3).dtype == "bool"
    left_at, right_at = (2, 3) if has_flag_inputs else (None, None)
    left = _transposed(site.shape(0), site.flag("transpose_a transpose_x1 adj_x1 transA", left_at))
    flips_right = site.flag("transpose_b transpose_x2 adj_x2 transB", right_at)
    right = _transposed(site.shape(1), flips_right)
    return [Port(accumulated_dtype(site), multiplied(left, right))]


@shape_rule("Dense")
def dense(site: Site) -> list[Port]:
    return [Port(site.input().dtype, multiplied(site.shape(0), _transposed(site.shape(1))))]


@shape_rule("FullyConnection")
def fully_connected(site: Site) -> list[Port]:
    shape, weight = site.shape(0), site.shape(1)
    axis = axis_index(site.number("axis", default=1), len(shape))
    units = weight[-1:] if site.flag("transpose") else weight[:1]
    dims = (*shape[:axis], *site.ints("num_output", default=units))
    # Caffe models keep four dims, with a height and a width of one.
    stated = site.outputs[0].shape if site.outputs else None
    if stated and len(stated) == 4 and stated[2:] == (1, 1) and len(dims) == 2:
        dims += (1, 1)
    return [Port(accumulated_dtype(site), dims)]


def _gate_size(stacked: int, gates: int) -> int:
    if stacked > 0 and stacked % gates:
        raise ShapeError(f"the weight's {stacked} columns do not hold {gates} equal gates")
    return stacked // gates


def _states(site: Site, hidden: int, count: int, bias_at: int) -> list[Port]:
    steps, batch, _ = of_rank(site, 0, 3)
    dtype = site.input(bias_at if site.has(bias_at) else 0).dtype
    return [Port(stated_dtype(site, dtype, i), (steps, batch, hidden)) for i in range(count)]


@shape_rule("DynamicRNN")
def lstm(site: Site) -> list[Port]:
    rows, columns = of_rank(site, 1, 2)
    hidden = _gate_size(columns, 4)
    same_dim(rows, total((of_rank(site, 0, 3)[2], hidden)), "the weight's rows and input + hidden")
    return _states(site, hidden, 8, bias_at=2)


@shape_rule("DynamicGRUV2")
def gru(site: Site) -> list[Port]:
    rows, columns = of_rank(site, 1, 2)
    same_dim(rows, of_rank(site, 0, 3)[2], "the weight's rows and the input size")
    return _states(site, _gate_size(columns, 3), 6, bias_at=3)


@shape_rule("LSTM")
def stacked_lstm(site: Site) -> list[Port]:
    """MindSpore's: a sequence, then the two states."""
    if site.dialect != "mindspore":
        raise Undecidable
    steps, batch, _ = of_rank(site, 0, 3)
    width = site.number("hidden_size") * (1 + site.flag("bidirectional"))
    return [shaped(site.input(), (steps, batch, width)), like(site.input(1)), like(site.input(2))]


@shape_rule("BasicLSTMCellWeightGrad")
def lstm_weight_gradient(site: Site) -> list[Port]:
    rows = total((of_rank(site, 0, 2)[1], of_rank(site, 1, 2)[1]))
    columns, dtype = of_rank(site, 2, 2)[1], site.input().dtype
    if site.outputs and site.outputs[0].device:
        # Its gradient's shape is refreshed to suit FRACTAL_ZN_LSTM when a TransData is inserted.
        return []
    return [Port(dtype, (rows, columns)), Port(dtype, (columns,))]
