## A matrix product reads a convolution.
# run = { pipeline = "ge" }
# culprit = "product"
# cause = "first (Conv2D) works in NC1HWC0 and product (BatchMatMul) in FRACTAL_NZ"
# remedy = "Use one kind of op on both sides: a convolution (1x1, or as large as the feature map) in place of product stays in NC1HWC0."
# has_flag = false
x = Data() -> <f16[1,16,8,8]>
w = Const() -> <f16[16,16,1,1]> fill=1
first = Conv2D(x, w) -> <f16[1,16,8,8]>
m = Const() -> <f16[8,8]> fill=1
product = BatchMatMul(first, m) -> <f16[1,16,8,8]>
out = NetOutput(product)
