# Two branches meet in a concatenation, whose pieces do not fill the device's blocks of 16 channels.
graph concat

image = Data() -> <f32[1,3,64,64]>
w_left = Const() -> <f32[24,3,1,1]> fill=0.1
w_right = Const() -> <f32[40,3,1,1]> fill=0.1
w_mix = Const() -> <f32[16,64,1,1]> fill=0.1

left = Conv2D(image, w_left) -> <f32[1,24,64,64]>
right = Conv2D(image, w_right) -> <f32[1,40,64,64]>
joined = ConcatD(left, right) {concat_dim=1} -> <f32[1,64,64,64]>
active = Relu(joined) -> <f32[1,64,64,64]>
mix = Conv2D(active, w_mix) -> <f32[1,16,64,64]>
out = NetOutput(mix)
