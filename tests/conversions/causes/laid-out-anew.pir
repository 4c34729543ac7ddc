## Both ends are in NC1HWC0, with different shapes.
# culprit = "second"
# cause = "writes NC1HWC0 as [1,1,8,8,16] and second (Relu) reads it as [1,1,4,16,16]"
# remedy = "Give the tensor the same shape and block size at first and second."
# has_flag = false
x = Data() -> <f16[1,16,8,8] @ NC1HWC0>
first = Relu(x<@ NC1HWC0>) -> <f16[1,16,8,8] @ NC1HWC0>
unpack = TransData(first) -> <f16[1,16,8,8]>
pack = TransData(unpack) -> <f16[1,16,4,16] @ NC1HWC0>
second = Relu(pack<@ NC1HWC0>) -> <f16[1,16,4,16] @ NC1HWC0>
out = NetOutput(second)
