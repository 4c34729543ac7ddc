# A Translate changes layout and dtype at once, so it can absorb a Cast. Passes: fuse-cast-translate
graph fuse_cast_translate

image = Data() -> <f32[1,32,8,8]>
labels = Data() -> <i32[1,32,8,8]>

# One Cast feeds two equal Translates: they are merged, and the remaining one reads float32.
narrow = Cast(image) -> <f16[1,32,8,8]>
pack_a = Translate(narrow) -> <f16[1,32,8,8] @ NC1HWC0>
pack_b = Translate(narrow) -> <f16[1,32,8,8] @ NC1HWC0>
sum = Add(pack_a<@ NC1HWC0>, pack_b<@ NC1HWC0>) -> <f16[1,32,8,8] @ NC1HWC0>

# One Translate feeds two equal Casts: it gives float32 itself.
unpack = Translate(sum<@ NC1HWC0>) -> <f16[1,32,8,8]>
widen_a = Cast(unpack) -> <f32[1,32,8,8]>
widen_b = Cast(unpack) -> <f32[1,32,8,8]>

# The target has no Translate from int32, so this pair stays, and the run says why.
to_float = Cast(labels) -> <f16[1,32,8,8]>
pack_labels = Translate(to_float) -> <f16[1,32,8,8] @ NC1HWC0>

out = NetOutput(widen_a, widen_b, pack_labels<@ NC1HWC0>)
