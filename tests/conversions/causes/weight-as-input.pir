## The filter is an input of the graph.
# run = { pipeline = "ge" }
# culprit = "conv"
# cause = "conv (Conv2D) reads FRACTAL_Z, but the graph's input 'w' is in NCHW"
# remedy = "If w is a weight, make it a constant or hold it in FRACTAL_Z, so that it is converted once at load."
# has_flag = false
x = Data() -> <f16[1,16,8,8]>
w = Data() -> <f16[16,16,1,1]>
conv = Conv2D(x, w) -> <f16[1,16,8,8]>
out = NetOutput(conv)
