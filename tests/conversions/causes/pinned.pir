## A pin keeps an op out of its neighbours' format.
# run = { pipeline = "ge", pins = { middle = "NCHW" } }
# culprit = "middle"
# cause = "it is pinned to NCHW"
# remedy = "Drop the pin on middle."
x = Data() -> <f16[1,16,8,8]>
w = Const() -> <f16[16,16,1,1]> fill=1
first = Conv2D(x, w) -> <f16[1,16,8,8]>
middle = Relu(first) -> <f16[1,16,8,8]>
second = Conv2D(middle, w) -> <f16[1,16,8,8]>
out = NetOutput(second)
