## Nothing spreads the convolutions' format to the op between them.
# run = { pipeline = "ge", skip = "spread-formats" }
# culprit = "middle"
# cause = "middle (Relu) lies between ops in NC1HWC0 and has a kernel for it"
# remedy = "Make middle work in NC1HWC0, if that costs its other edges less."
# has_flag = false
x = Data() -> <f16[1,16,8,8]>
w = Const() -> <f16[16,16,1,1]> fill=1
first = Conv2D(x, w) -> <f16[1,16,8,8]>
middle = Relu(first) -> <f16[1,16,8,8]>
second = Conv2D(middle, w) -> <f16[1,16,8,8]>
out = NetOutput(second)
