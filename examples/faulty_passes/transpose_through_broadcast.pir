graph transpose_through_broadcast

x = Data() -> <f32[1,8,8,8]>
half = Const() -> <f32[]> value=0.5
bias = Const() -> <f32[8,1,1]>

to_nchw = Transpose(x) {perm=[0,3,1,2]} -> <f32[1,8,8,8]>
# Step 1 is right: a scalar has no axes.
scaled = Mul(to_nchw, half) -> <f32[1,8,8,8]>
# Step 2 is wrong.
shifted = Add(scaled, bias) -> <f32[1,8,8,8]>

out = NetOutput(shifted)
