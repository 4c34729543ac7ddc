## The model widens a tensor for an op that does not need it.
# culprit = "widen"
# cause = "from float16 to float32 at widen and back at narrow"
# remedy = "Keep the tensor in float16, if the numeric check allows it."
# has_flag = false
x = Data() -> <f16[1,16,8,8]>
widen = Cast(x) -> <f32[1,16,8,8]>
relu = Relu(widen) -> <f32[1,16,8,8]>
narrow = Cast(relu) -> <f16[1,16,8,8]>
out = NetOutput(narrow)
