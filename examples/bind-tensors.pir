# Each output gets the tensor that a runtime would allocate. Passes: bind-tensors
# Select a node to see its tensor.
graph bind_tensors dialect=mindspore

# A dynamic batch: the size is known only at run time.
x = Data() -> <f32[-1,4]>
# A small weight carries its bytes.
bias = Const() -> <f32[4]> kind=parameter value=[0.5, 1, 1.5, 2]
# A dtype becomes its number in an int32, a sequence a vector, and a scalar a vector of one.
half = Const() kind=dtype value=float16
axes = Const() kind=tuple value=[0]
keep_dims = Const() kind=scalar value=true
# A float scalar is refused, with a warning.
epsilon = Const() kind=scalar value=0.001

shifted = Add(x, bias) -> <f32[-1,4]>
narrow = Cast(shifted, half) -> <f16[-1,4]>
sum = ReduceSum(narrow, axes, keep_dims) -> <f16[1,4]>
floor = Maximum(sum, epsilon) -> <f16[1,4]>
both = MakeTuple(narrow, floor) -> <tuple>
out = NetOutput(both)
