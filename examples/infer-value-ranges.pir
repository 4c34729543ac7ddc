# The bounds of a dynamic input reach a Reshape through the arithmetic on its shape. Passes: infer-shapes+fold-constants+infer-value-ranges
graph infer_value_ranges

tokens = Data() -> <f32[-1,-1,64] shape_range=[[1,8],[16,128],[64,64]]>
dims = Shape(tokens)
zero = Const() -> <i32[1]> value=[0]
one = Const() -> <i32[1]> value=[1]
two = Const() -> <i32[1]> value=[2]
batch = Gather(dims, zero)
length = Gather(dims, one)

# This dim is known, so it is folded. The product of the other two lies between 16 and 1024.
width = Gather(dims, two)
count = Mul(batch, length)
flat_dims = ConcatD(count, width) {concat_dim=0}
flat = Reshape(tokens, flat_dims)
out = NetOutput(flat)
