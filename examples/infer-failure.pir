# A classifier made for 32x32 images is given 36x36: the run stops at the node that fails. Passes: infer-shapes
graph infer_failure

image = Data() -> <f32[1,1,36,36]>
filters = Const() -> <f32[6,1,5,5]> fill=0.1
conv = Conv2D(image, filters) {strides=[1,1,1,1], pads=[0,0,0,0]}
relu = Relu(conv)
pool = MaxPool(relu) {ksize=[1,1,2,2], strides=[1,1,2,2], padding=VALID}
flat = Flatten(pool)
weights = Const() -> <f32[1176,10]> fill=0.01
logits = MatMul(flat, weights)
out = NetOutput(logits)
