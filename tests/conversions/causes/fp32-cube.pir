## Under keep, a 910B runs both convolutions in float32, and neither spreads its format.
# run = { pipeline = "ge", target = "ascend910b", precision = "keep" }
# culprit = "first"
# cause = "first (Conv2D) runs on the matrix unit in float32"
# remedy = "Give atc --precision_mode=force_fp16. That narrows the model's dtype, so run the numeric check first."
x = Data() -> <f32[1,16,8,8]>
w = Const() -> <f32[16,16,1,1]> fill=1
first = Conv2D(x, w) -> <f32[1,16,8,8]>
middle = Tanh(first) -> <f32[1,16,8,8]>
second = Conv2D(middle, w) -> <f32[1,16,8,8]>
out = NetOutput(second)
