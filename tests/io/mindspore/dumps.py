"""Small text dumps, written from the format's description."""

# A 1.x kernel graph on Ascend, with conversions around a convolution.
ASCEND_1X = """\
#IR entry      : @kernel_graph_0
#attrs         :
#Total params  : 2

%para1_x : <Tensor[Float32]x[const vector][2, 3, 8, 8]>  :  <Float32xDefaultFormat[const vector][2, 3, 8, 8]>  :  IsWeight:false
%para2_conv.weight : <Ref[Tensor(F32)]x[const vector][4, 3, 3, 3]>  :  <Float16xFracZ[const vector][9, 1, 16, 16]>  :  IsWeight:true

#Total subgraph : 1

subgraph attr:
subgraph @kernel_graph_0() {
  %0([CNode]7) = Cast(%para1_x) primitive_attrs: {is_backed_cast: true, dst_type: Float16}
      : (<Tensor[Float32]x[const vector][2, 3, 8, 8]>) -> (<Tensor[Float32]x[const vector][2, 3, 8, 8]>)
      : (<Float32xDefaultFormat[const vector][2, 3, 8, 8]>) -> (<Float16xDefaultFormat[const vector][2, 3, 8, 8]>)
      : (Default/Cast-op9)
  %1([CNode]8) = TransData(%0) primitive_attrs: {src_format: DefaultFormat, dst_format: NC1HWC0}
      : (<Tensor[Float32]x[const vector][2, 3, 8, 8]>) -> (<Tensor[Float32]x[const vector][2, 3, 8, 8]>)
      : (<Float16xDefaultFormat[const vector][2, 3, 8, 8]>) -> (<Float16xNC1HWC0[const vector][2, 1, 8, 8, 16]>)
      : (Default/TransData-op8)
  %2([CNode]3) = Load(%para2_renamed, U)
      : (<Ref[Tensor(F32)]x[const vector][4, 3, 3, 3]>, <UMonad>) -> (<Tensor[Float32]x[const vector][4, 3, 3, 3]>)
      : (Default/Load-op1)
  %3(output) = Conv2D(%1, %2) {instance name: conv2d} primitive_attrs: {compile_info: , stride: (1, 1, 1, 1), pad_mode: SAME, input_names: [x, w]}
      : (<Tensor[Float32], (2, 3, 8, 8)>, <Tensor[Float32], (4, 3, 3, 3)>) -> (<Tensor[Float32], (2, 4, 8, 8)>)
      : (<Float16xNC1HWC0[const vector][2, 1, 8, 8, 16]>, <Float16xFracZ[const vector][9, 1, 16, 16]>) -> (<Float16xNC1HWC0[const vector][2, 1, 8, 8, 16]>)
      : full_name_with_scope: (Default/conv-Conv2d/Conv2D-op2)
      # In file C:\\nets\\model.py(12)/        x = self.conv(x) / 2/
  %4(out) = MaxPoolWithArgmax(%3)
      : (<Tensor[Float32]x(2, 4, 8, 8)>) -> (<Tuple[Tensor[Float32],Tensor[UInt16]]xTupleShape((2, 4, 4, 4), (2, 4, 4, 2))>)
      : (<Float16xNC1HWC0[const vector][2, 1, 8, 8, 16]>) -> (<Float16xNC1HWC0[const vector][2, 1, 4, 4, 16]>, <UInt16xNEW_FORMAT[const vector][2, 32]>)
      : (Default/MaxPoolWithArgmax-op3)
  %5(mask) = tuple_getitem(%4, 1)
      : (<Tuple[Tensor[Float32],Tensor[UInt16]]>, <Int64>) -> (<Tensor[UInt16]x(2, 4, 4, 2)>)
      : (Default/tuple_getitem-op4)
  return(%5)
      : (<Tensor[UInt16]x(2, 4, 4, 2)>)
      : (Default/return-op5)
}
"""  # noqa: E501

# A 2.10 front-end graph: a loop whose body captures a weight, with the entry printed last.
LOOP_2X = """\
# IR entry: @main
# Total subgraphs: 3

# Total params: 2
# Params:
%para1_x: <Tensor[Float32], (-1, 4)> : [s1<[1,inf]>, 4]
%para2_w: <Ref[Tensor[Float32]], (4, 4), ref_key=w, is_parameter>  :  has_default

subgraph attr:
subgraph instance: ↵header : 0x10
# Parameters: 1, (<Tensor[Float32], (-1, 4)>)
subgraph @↵header parent: [subgraph @main](%para3_фx) {
  %0(CNode_1) = Switch(Bool(1), @↻body, ValueProblem[DeadNode])
      : (<Bool, NoShape>, <Func, NoShape>, <unknown, NoShape>) -> (<Func, NoShape>)
      # Fullname with scope: (Default/Switch-op0)
  %1(CNode_2) = %0[@FuncUnion(@↻body, @gone)]()
      : () -> (<Tensor[Float32], (-1, 4)>)
      # Fullname with scope: (0)
  Return(%1)
      : (<Tensor[Float32], (-1, 4)>)
}

subgraph @↻body parent: [subgraph @↵header]() {
  %0(x) = PrimFunc_MatMul($(@↵header:para3_фx), $(@main:y), Bool(0), Bool(1)) {instance name: mm}
      : (<Tensor[Float32], (-1, 4)>, <Tensor[Float16], (4, 4)>, <Bool, NoShape>, <Bool, NoShape>) -> (<Tensor[Float32], (-1, 4)>)
      : (S:[s1<[1,inf]>, 4], S:[4, 4]) -> (S:[s1<[1,inf]>, 4])
      # Fullname with scope: (Default/MatMul-op0)
      # In file model.py:7~9, 4~20/    x = self.mm(x, y)/
  %1(x) = PrimFunc_Add(%0, Tensor(shape=[2, 2], dtype=Int32, value=
[[1 2]
 [3 4]])) primitive_attrs: {note: "a, b)", ratio: F32(1)}
      # Fullname with scope: (Default/Add-op0)
  %2(CNode_3) = call @↵header(%1)
      # Fullname with scope: (Default/again-op0)
  Return(%2)
}

subgraph @main() {
  %0(CNode_4) = Load(%para2_w, UMonad[U])
      : (<Ref[Tensor[Float32]], (4, 4), ref_key=w>, <UMonad, NoShape>) -> (<Tensor[Float32], (4, 4)>)
      # Fullname with scope: (Default/Load-op0)
  %1(y) = PrimFunc_Cast(%0, I64(42))
      : (<Tensor[Float32], (4, 4)>, <Int64, NoShape>) -> (<Tensor[Float16], (4, 4)>)
      # Fullname with scope: (Default/Cast-op0)
  %2(y) = PrimFunc_Reshape(%1, (I64(16)))
      : (<Tensor[Float16], (4, 4)>, <Tuple[Int64], TupleShape(NoShape)>) -> (<Tensor[Float16], (16)>)
      # Fullname with scope: (Default/Reshape-op0)
  %3(CNode_5) = call @↵header(%para1_x)
      : (<Tensor[Float32], (-1, 4)>) -> (<Tensor[Float32], (-1, 4)>)
      # Fullname with scope: (Default/loop-op0)
  Return(%3)
      : (<Tensor[Float32], (-1, 4)>)
}
"""  # noqa: E501

# The analyze_fail.ir of 2.1.
OLDER_FAILURE = """\
# ===============================================================================

subgraph attr:
subgraph instance: net.1 : 0x10
subgraph @net.1(%para1_x) {

#------------------------> 0
  %1(y) = call @layer.2(%para1_x)
      : (<Tensor[Float32], (2, 5)>) -> (<null>)
      #scope: (Default)
  %2([CNode]4) = Depend[side_effect_propagate: I64(1)](None, %1)
      : (<null>, <null>) -> (<null>)
  Return(%2)
}

subgraph @layer.2(%para2_a) {
#------------------------> 1
  %1([CNode]6) = S-Prim-MatMul(%para2_a, %para2_a)
      # In file layer.py:9/    return op(a)/ 2/
  Return(%1)
}
"""


def chain(entry, *calls):
    """A dump of one graph. Each call is `debug_name Op` and reads the one before."""
    lines = [f"# IR entry: @{entry}", "%para1_x: <Tensor[Float32], (2)>", f"subgraph @{entry}() {{"]
    last = "%para1_x"
    for number, call in enumerate(calls):
        debug_name, op, *full_name = call.split()
        lines.append(f"  %{number}({debug_name}) = {op}({last})")
        lines += [f"      # Fullname with scope: ({name})" for name in full_name]
        last = f"%{number}"
    return "\n".join([*lines, f"  Return({last})", "}", ""])
