# Shapes flow into branches and a loop and back out, and one dim becomes dynamic. Passes: infer-shapes
graph infer_shapes

image = Data() -> <f32[1,3,32,32]>
use_max = Data() -> <bool[]>
filters = Const() -> <f32[16,3,3,3]> fill=0.1
conv = Conv2D(image, filters) {strides=[1,1,2,2], pads=[1,1,1,1]}

# Both branches give one shape, so the If does too.
pooled = If(use_max, conv) -> <?>
subgraph then_branch {
  then_input = Data() {parent_index=1} -> <?>
  max_pool = MaxPool(then_input) {ksize=[1,1,2,2], strides=[1,1,2,2], padding=VALID}
  then_result = NetOutput(max_pool<{parent_index=0}>)
}
subgraph else_branch {
  else_input = Data() {parent_index=1} -> <?>
  mean_pool = AvgPool(else_input) {ksize=[1,1,2,2], strides=[1,1,2,2], padding=VALID}
  else_result = NetOutput(mean_pool<{parent_index=0}>)
}
row = Flatten(pooled)

# The body doubles the rows, so it is inferred a second time, for any number of them.
rows = While(row) -> <?>
subgraph cond {
  so_far = Data() {parent_index=0} -> <?>
  size = Size(so_far)
  enough = Const() -> <i32[]> value=8192
  go_on = Less(size, enough)
  cond_result = NetOutput(go_on)
}
subgraph body {
  carried = Data() {parent_index=0} -> <?>
  doubled = ConcatD(carried, carried) {concat_dim=0}
  body_result = NetOutput(doubled<{parent_index=0}>)
}

weights = Const() -> <f32[1024,10]> fill=0.01
logits = MatMul(rows, weights)
out = NetOutput(logits)
