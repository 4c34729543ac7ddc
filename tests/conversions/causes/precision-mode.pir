## Under allow-fp16 only an op with no float32 kernel runs in float16.
# run = { pipeline = "ge", precision = "allow-fp16" }
# culprit = "first"
# cause = "precision allow-fp16 keeps middle (Relu) in float32"
# remedy = "Give atc --precision_mode=force_fp16. That narrows the model's dtype, so run the numeric check first."
x = Data() -> <f32[1,16,8,8]>
w = Const() -> <f32[16,16,1,1]> fill=1
first = Conv2D(x, w) -> <f32[1,16,8,8]>
middle = Relu(first) -> <f32[1,16,8,8]>
second = Conv2D(middle, w) -> <f32[1,16,8,8]>
out = NetOutput(second)
