## A weight is stored packed, and read plain.
# culprit = "sum"
# cause = "sum (Add) reads NCHW f16, but w gives NC1HWC0 f16"
# remedy = "Leave w in NCHW."
x = Data() -> <f16[1,16,8,8]>
w = Const() -> <f16[1,16,8,8] @ NC1HWC0> fill=1
plain = TransData(w) -> <f16[1,16,8,8]>
sum = Add(x, plain) -> <f16[1,16,8,8]>
out = NetOutput(sum)
