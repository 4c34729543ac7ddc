## The model casts a tensor to the dtype that it has.
# culprit = "same"
# cause = "x is in float16 already"
# remedy = "Remove the Cast."
# has_flag = false
x = Data() -> <f16[1,16,8,8]>
same = Cast(x) -> <f16[1,16,8,8]>
out = NetOutput(same)
