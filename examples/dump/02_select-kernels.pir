graph small_net version=1 dialect=ge
image = Data() -> <f32[1,3,32,32] NCHW>
w1 = Const() -> <f32[16,3,3,3] NCHW> fill=0.5
w2 = Const() -> <f32[32,16,3,3] NCHW> fill=0.25
conv1 = Conv2D(image<@ f16 NC1HWC0>, w1<@ f16 FRACTAL_Z>) -> <f32[1,16,30,30] NCHW @ f16 NC1HWC0>
relu1 = Relu(conv1<@ f16 NCHW>) -> <f32[1,16,30,30] NCHW @ f16 NCHW>
conv2 = Conv2D(relu1<@ f16 NC1HWC0>, w2<@ f16 FRACTAL_Z>) -> <f32[1,32,28,28] NCHW @ f16 NC1HWC0>
softmax = Softmax(conv2<@ f16 NCHW>) {axis=1} -> <f32[1,32,28,28] NCHW @ f16 NCHW>
out = NetOutput(softmax)
