## The model asks for integers.
# culprit = "whole"
# cause = "The model itself casts x from float16 to int32"
# remedy = "Needed: the model asks for another kind of number."
# needed = true
x = Data() -> <f16[1,16,8,8]>
whole = Cast(x) -> <i32[1,16,8,8]>
out = NetOutput(whole)
