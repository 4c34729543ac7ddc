## No op reads the conversion's result.
# culprit = "relu"
# cause = "no op reads it"
# remedy = "Needed if it is an output of the graph; otherwise remove relu's result."
x = Data() -> <f16[1,16,8,8]>
relu = Relu(x) -> <f16[1,16,8,8]>
spare = TransData(relu) -> <f16[1,16,8,8] @ NC1HWC0>
out = NetOutput(relu)
