## The filter's conversion is not folded.
# run = { pipeline = "ge", skip = "fold-weight-conversions" }
# culprit = "conv"
# cause = "conv (Conv2D) reads FRACTAL_Z f16, but w gives NCHW f16"
# remedy = "Convert this weight once, at load, and store it as FRACTAL_Z f16."
x = Data() -> <f16[1,16,8,8]>
w = Const() -> <f16[16,16,1,1]> fill=1
conv = Conv2D(x, w) -> <f16[1,16,8,8]>
out = NetOutput(conv)
