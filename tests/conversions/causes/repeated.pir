## Each of two readers has its own TransData.
# culprit = "x"
# cause = "x is converted to NC1HWC0 f16 for each reader, as by one"
# remedy = "Convert x once, ahead of its readers."
# has_flag = false
x = Data() -> <f16[1,16,8,8]>
one = TransData(x) -> <f16[1,16,8,8] @ NC1HWC0>
two = TransData(x) -> <f16[1,16,8,8] @ NC1HWC0>
sum = Add(one<@ NC1HWC0>, two<@ NC1HWC0>) -> <f16[1,16,8,8] @ NC1HWC0>
out = NetOutput(sum)
