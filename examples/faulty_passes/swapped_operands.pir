graph swapped_operands

x = Data() -> <f32[4,8]>
two = Const() -> <f32[]> value=2
one = Const() -> <f32[]> value=1

# Step 1 is right.
doubled = Mul(two, x) -> <f32[4,8]>
# Step 2 is wrong.
rest = Sub(one, doubled) -> <f32[4,8]>

out = NetOutput(rest)
