## An op with no packed kernel lies between the boundary and the only convolution.
# run = { pipeline = "ge" }
# culprit = "conv"
# cause = "a (LRN) before it cannot give that"
# remedy = "No earlier op needs NC1HWC0, so another kernel here would only move the conversion. It goes only if conv does without NC1HWC0."
# has_flag = false
x = Data() -> <f16[1,16,8,8]>
w = Const() -> <f16[16,16,1,1]> fill=1
a = LRN(x) -> <f16[1,16,8,8]>
conv = Conv2D(a, w) -> <f16[1,16,8,8]>
out = NetOutput(conv)
