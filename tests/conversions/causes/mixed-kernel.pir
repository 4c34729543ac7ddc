## A convolution reads its bias in the default format.
# run = { pipeline = "ge" }
# culprit = "second"
# cause = "its kernel keeps this operand in the default format"
# remedy = "Compute this operand of second outside NC1HWC0."
# has_flag = false
x = Data() -> <f16[1,16,8,8]>
w = Const() -> <f16[512,16,1,1]> fill=1
v = Const() -> <f16[512,16,1,1]> fill=1
b = Data() -> <f16[1,16,1,1]>
first = Conv2D(b, v) -> <f16[1,512,1,1]>
second = Conv2D(x, w, first) -> <f16[1,512,8,8]>
out = NetOutput(second)
