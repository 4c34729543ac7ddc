graph dropped_transdata

gate = Data() -> <f16[1,32,1,1]>
image = Data() -> <f16[1,32,4,4]>

# Step 1 is right: with one pixel, NCHW and NC1HWC0 are the same bytes.
pack_gate = TransData(gate) -> <f16[1,32,1,1] @ NC1HWC0>
# Step 2 is wrong.
pack_image = TransData(image) -> <f16[1,32,4,4] @ NC1HWC0>

gated = Mul(pack_image<@ NC1HWC0>, pack_gate<@ NC1HWC0>) -> <f16[1,32,4,4] @ NC1HWC0>
unpack = TransData(gated<@ NC1HWC0>) -> <f16[1,32,4,4]>
out = NetOutput(unpack)
