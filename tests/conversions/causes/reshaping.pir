## The feature map changes its shape between two convolutions.
# run = { pipeline = "ge" }
# culprit = "middle"
# cause = "it turns [1,16,8,8] into [2,16,4,8]"
# remedy = "Remove or merge the reshapes and transposes around middle, if the model can do without them."
# has_flag = false
x = Data() -> <f16[1,16,8,8]>
w = Const() -> <f16[16,16,1,1]> fill=1
first = Conv2D(x, w) -> <f16[1,16,8,8]>
middle = Reshape(first) {shape=[2,16,4,8]} -> <f16[2,16,4,8]>
second = Conv2D(middle, w) -> <f16[2,16,4,8]>
out = NetOutput(second)
