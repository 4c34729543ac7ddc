graph wrong_permutation

x = Data() -> <f32[1,20,20,20]>

# Step 1 is right by luck: these two permutations commute.
turn = Transpose(x) {perm=[0,2,3,1]} -> <f32[1,20,20,20]>
turn_again = Transpose(turn) {perm=[0,2,3,1]} -> <f32[1,20,20,20]>

# Step 2 is wrong.
to_nhwc = Transpose(x) {perm=[0,2,3,1]} -> <f32[1,20,20,20]>
flip = Transpose(to_nhwc) {perm=[0,2,1,3]} -> <f32[1,20,20,20]>

out = NetOutput(turn_again, flip)
