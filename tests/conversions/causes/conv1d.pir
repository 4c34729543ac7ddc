## Two 1-D convolutions run on four dims, and the op between them on three.
# run = { pipeline = "ge" }
# culprit = "squeeze"
# cause = "first (Conv2D) is a 1-D convolution, run on four dims"
# remedy = "Lift the whole chain to four dims, with one Unsqueeze and one Squeeze at its boundary, and keep the channels second, so that no Transpose is left between the convolutions."
# has_flag = false
x = Data() -> <f16[1,16,1,80]>
w = Const() -> <f16[16,16,1,1]> fill=1
first = Conv2D(x, w) -> <f16[1,16,1,80]>
squeeze = Squeeze(first) {axis=[2]} -> <f16[1,16,80]>
lift = Unsqueeze(squeeze) {axes=[2]} -> <f16[1,16,1,80]>
second = Conv2D(lift, w) -> <f16[1,16,1,80]>
out = NetOutput(second)
