## A Switch stands between two convolutions.
# run = { pipeline = "ge" }
# culprit = "middle"
# cause = "control flow hands tensors on in the default format"
# remedy = "Move the ops that work in NC1HWC0 to one side of middle."
# has_flag = false
x = Data() -> <f16[1,16,8,8]>
w = Const() -> <f16[16,16,1,1]> fill=1
first = Conv2D(x, w) -> <f16[1,16,8,8]>
flag = Data() -> <bool[]>
middle = Switch(first, flag) -> <f16[1,16,8,8]>, <f16[1,16,8,8]>
second = Conv2D(middle, w) -> <f16[1,16,8,8]>
out = NetOutput(second)
