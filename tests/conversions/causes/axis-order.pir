## A compiled graph changes from one plain format to another.
# culprit = "relu"
# cause = "relu reads its axes in the order NHWC, but x (Data) gives NCHW"
# remedy = "Use one data format for both ops."
# has_flag = false
x = Data() -> <f16[1,16,8,8] NCHW>
turn = TransData(x) -> <f16[1,8,8,16] NHWC>
relu = Relu(turn) -> <f16[1,8,8,16] NHWC>
out = NetOutput(relu)
