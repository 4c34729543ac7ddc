## An op with no packed kernel lies between the boundary and the only convolution.
# run = { pipeline = "ge" }
# culprit = "conv"
# cause = "a (LRN) after it cannot take that"
# remedy = "No later op needs NC1HWC0, so another kernel here would only move the conversion. It goes only if conv does without NC1HWC0."
# has_flag = false
x = Data() -> <f16[1,16,8,8]>
w = Const() -> <f16[16,16,1,1]> fill=1
conv = Conv2D(x, w) -> <f16[1,16,8,8]>
a = LRN(conv) -> <f16[1,16,8,8]>
out = NetOutput(a)
