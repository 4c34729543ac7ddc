# An in-place op that works on a converted copy must have its result copied back.
# Passes: insert-transdata, insert-cast, write-back-refs
graph write_back_refs dialect=mindspore

# The weight is stored as plain float32...
weight = Const() -> <f32[32,16,3,3] @ NCHW> kind=parameter fill=1
delta = Data() -> <f32[32,16,3,3] @ NCHW>

# ...but this kernel takes float16 in FRACTAL_Z, so it updates a copy.
update = AssignAdd(weight<@ f16 FRACTAL_Z>, delta<@ f16 FRACTAL_Z>) -> <f32[32,16,3,3] @ f16 FRACTAL_Z>

out = NetOutput(update)
