## MindSpore promotes the operands of an Add to one dtype.
# run = { pipeline = "mindspore" }
# culprit = "sum"
# cause = "sum (Add) needs operands of one dtype, float32, and x is float16"
# remedy = "Make x float32 in the model."
graph mixed dialect=mindspore
x = Data() -> <f16[1,16,8,8]>
y = Data() -> <f32[1,16,8,8]>
sum = Add(x, y) -> <f32[1,16,8,8]>
out = NetOutput(sum)
