graph lossy_round_trip

x = Const() -> <f32[2]> value=[1e-12, 123456.7]

# Step 1 is right: float64 holds every float32.
widen = Cast(x) {dst_type=float64} -> <f64[2]>
restore = Cast(widen) {dst_type=float32} -> <f32[2]>

# Step 2 is wrong.
narrow = Cast(restore) {dst_type=float16} -> <f16[2]>
widen_again = Cast(narrow) {dst_type=float32} -> <f32[2]>

out = NetOutput(widen_again)
