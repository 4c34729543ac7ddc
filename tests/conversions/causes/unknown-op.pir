## The target's table does not list the op.
# run = { pipeline = "ge" }
# culprit = "middle"
# cause = "ascend910 lists no kernel for Homemade"
# remedy = "Give middle a kernel for NC1HWC0, or add its own to the target."
# has_flag = false
x = Data() -> <f16[1,16,8,8]>
w = Const() -> <f16[16,16,1,1]> fill=1
first = Conv2D(x, w) -> <f16[1,16,8,8]>
middle = Homemade(first) -> <f16[1,16,8,8]>
second = Conv2D(middle, w) -> <f16[1,16,8,8]>
out = NetOutput(second)
