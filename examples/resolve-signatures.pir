# Implicit casts and default arguments. Passes: resolve-signatures
# Try resolve-signatures{mode=2019} too: it casts 2.5 to int32 and leaves the tensors alone.
graph resolve_signatures dialect=mindspore

counts = Data() -> <i32[8]>
scores = Data() -> <f16[8]>
half = Const() kind=scalar value=2.5
total = Const() -> <f32[]> kind=parameter value=0

# An integer tensor and a Python float: both become float32.
shifted = Add(counts, half) -> <f32[8]>
# Two tensors: the lower dtype is promoted.
best = Maximum(shifted, scores) -> <f32[8]>
# The axis is left to its default, ().
sum = ReduceSum(scores) -> <f16[]>
# A written parameter is never cast; the value is.
update = AssignAdd(total, sum) -> <f32[]>

out = NetOutput(best, update)
