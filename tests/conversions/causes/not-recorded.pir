## The file has no formats or dtypes, as a ge_readable dump has none.
# culprit = "conv"
# cause = "does not record"
# remedy = "Open a ge_proto dump of this stage to see why it is there."
x = Data()
packed = TransData(x) inserted_by=compiler
conv = Conv2D(packed)
out = NetOutput(conv)
