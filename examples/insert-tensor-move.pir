# A communication op reuses the memory of its inputs, so some need a copy.
# Passes: insert-tensor-move
graph insert_tensor_move dialect=mindspore

# The queue refills these buffers while the step is still running.
batch = GetNext() -> <f32[32,64]>, <f32[32,64]>
weight = Const() -> <f32[32,64]> kind=parameter fill=1

private = Sub(batch, batch:1) -> <f32[32,64]>
shared = Mul(batch, weight) -> <f32[32,64]>
activation = ReLU(shared) -> <f32[32,64]>

# Only AllReduce reads "private": no copy. ReLU reads "shared" too, and a weight must not move.
reduce_private = AllReduce(private) -> <f32[32,64]>
reduce_shared = AllReduce(shared) -> <f32[32,64]>
broadcast = Broadcast(weight) -> <f32[32,64]>

out = NetOutput(reduce_private, reduce_shared, broadcast, activation)
