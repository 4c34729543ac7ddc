# Each kernel is wrapped in TransData, and then the pairs between neighbours cancel.
graph insert_transdata dialect=mindspore

image = Data() -> <f32[1,3,32,32]>
w1 = Const() -> <f32[16,3,3,3]> kind=parameter fill=0.1
w2 = Const() -> <f32[32,16,3,3]> kind=parameter fill=0.1
w3 = Const() -> <f32[10,25088]> kind=parameter fill=0.1

# A convolution reads its data as NC1HWC0 and its weights as FRACTAL_Z, in float16.
conv1 = Conv2D(image, w1) -> <f32[1,16,30,30]>
# This one takes any format, so it follows its producer.
relu = Relu(conv1) -> <f32[1,16,30,30]>
conv2 = Conv2D(relu, w2) -> <f32[1,32,28,28]>

# A reshape needs the plain layout, and a matrix product FRACTAL_NZ: these conversions stay.
flat = Flatten(conv2) -> <f32[1,25088]>
logits = MatMul(flat, w3) {transpose_b=true} -> <f32[1,10]>
out = NetOutput(logits)
