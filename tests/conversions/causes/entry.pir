## A convolution reads the graph's input.
# run = { pipeline = "ge" }
# culprit = "conv"
# cause = "conv (Conv2D) reads NC1HWC0, but the graph's input 'x' is in NCHW"
# remedy = "Needed: the tensor has to enter NC1HWC0 once, here or in the calling program."
# needed = true
x = Data() -> <f16[1,16,8,8]>
w = Const() -> <f16[16,16,1,1]> fill=1
conv = Conv2D(x, w) -> <f16[1,16,8,8]>
out = NetOutput(conv)
