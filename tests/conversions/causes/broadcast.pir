## One channel is broadcast over a block of 16.
# run = { pipeline = "ge" }
# culprit = "middle"
# cause = "it cannot broadcast [1,16,8,8] and [1,1,8,8] in NC1HWC0"
# remedy = "Give the operands of middle one rank, and one size along the axes that NC1HWC0 cuts into blocks; or fold it into the op before it."
# has_flag = false
x = Data() -> <f16[1,16,8,8]>
w = Const() -> <f16[16,16,1,1]> fill=1
first = Conv2D(x, w) -> <f16[1,16,8,8]>
mask = Const() -> <f16[1,1,8,8]> fill=1
middle = Mul(first, mask) -> <f16[1,16,8,8]>
second = Conv2D(middle, w) -> <f16[1,16,8,8]>
out = NetOutput(second)
