## LRN has kernels only for the default format.
# run = { pipeline = "ge" }
# culprit = "middle"
# cause = "middle (LRN) interrupts a run of NC1HWC0"
# remedy = "Give middle a kernel for NC1HWC0, or replace it by an op that has one."
# has_flag = false
x = Data() -> <f16[1,16,8,8]>
w = Const() -> <f16[16,16,1,1]> fill=1
first = Conv2D(x, w) -> <f16[1,16,8,8]>
middle = LRN(first) -> <f16[1,16,8,8]>
second = Conv2D(middle, w) -> <f16[1,16,8,8]>
out = NetOutput(second)
