x = Data() -> <f32[1,20,20,20]>
a = Transpose(x) {perm=[0,2,3,1]} -> <f32[1,20,20,20]>
b = Transpose(a) {perm=[0,2,1,3]} -> <f32[1,20,20,20]>
out = NetOutput(b)
