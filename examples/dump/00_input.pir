graph small_net version=1 dialect=ge
image = Data() -> <f32[1,3,32,32] NCHW>
w1 = Const() -> <f32[16,3,3,3] NCHW> fill=0.5
w2 = Const() -> <f32[32,16,3,3] NCHW> fill=0.25
conv1 = Conv2D(image, w1) -> <?[?] ?>
relu1 = Relu(conv1) -> <?[?] ?>
conv2 = Conv2D(relu1, w2) -> <?[?] ?>
softmax = Softmax(conv2) {axis=1} -> <?[?] ?>
out = NetOutput(softmax)
