graph insert_transdata version=1 dialect=mindspore
image = Data() -> <f32[1,3,32,32] NCHW>
w1 = Const() -> <f32[16,3,3,3] NCHW @ f32 FRACTAL_Z> kind=parameter fill=0.1
w2 = Const() -> <f32[32,16,3,3] NCHW @ f32 FRACTAL_Z> kind=parameter fill=0.1
w3 = Const() -> <f32[10,25088] ND @ f32 ND> kind=parameter fill=0.1
TransData_10 = TransData(image<@ f32 NCHW>) {src_format=NCHW, dst_format=NC1HWC0} -> <f32[1,3,32,32] NCHW @ f32 NC1HWC0> inserted_by=insert-transdata id=10
conv1 = Conv2D(TransData_10<@ f16 NC1HWC0>, w1<@ f16 FRACTAL_Z>) -> <f32[1,16,30,30] NCHW @ f16 NC1HWC0> id=4
relu = Relu(conv1<@ f32 NC1HWC0>) -> <f32[1,16,30,30] NCHW @ f32 NC1HWC0>
conv2 = Conv2D(relu<@ f16 NC1HWC0>, w2<@ f16 FRACTAL_Z>) -> <f32[1,32,28,28] NCHW @ f16 NC1HWC0>
TransData_19 = TransData(conv2<@ f32 NC1HWC0>) {src_format=NC1HWC0, dst_format=NCHW} -> <f32[1,32,28,28] NCHW @ f32 NCHW> inserted_by=insert-transdata id=19
flat = Flatten(TransData_19<@ f32 NCHW>) -> <f32[1,25088] ND @ f32 ND> id=7
logits = MatMul(flat<@ f32 ND>, w3<@ f32 ND>) {transpose_b=true} -> <f32[1,10] ND @ f32 ND>
out = NetOutput(logits)
