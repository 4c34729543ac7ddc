## Two halves of one block of channels are joined.
# run = { pipeline = "ge" }
# culprit = "middle"
# cause = "its pieces have 8, 8 channels"
# remedy = "Make the channel counts at middle multiples of 16, so that it can stay in NC1HWC0."
# has_flag = false
x = Data() -> <f16[1,16,8,8]>
w = Const() -> <f16[16,16,1,1]> fill=1
half = Const() -> <f16[8,16,1,1]> fill=1
first = Conv2D(x, half) -> <f16[1,8,8,8]>
middle = ConcatD(first, first) {concat_dim=1} -> <f16[1,16,8,8]>
second = Conv2D(middle, w) -> <f16[1,16,8,8]>
out = NetOutput(second)
