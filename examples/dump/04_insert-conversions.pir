graph small_net version=1 dialect=ge
image = Data() -> <f32[1,3,32,32] NCHW>
w1 = Const() -> <f32[16,3,3,3] NCHW> fill=0.5
w2 = Const() -> <f32[32,16,3,3] NCHW> fill=0.25
Cast_8 = Cast(image<@ f32 NCHW>) {dst_type=float16, is_backend_cast=true} -> <f32[1,3,32,32] NCHW @ f16 NCHW> inserted_by=insert-conversions
TransData_9 = TransData(Cast_8<@ f16 NCHW>) {src_format=NCHW, dst_format=NC1HWC0} -> <f32[1,3,32,32] NCHW @ f16 NC1HWC0> inserted_by=insert-conversions
TransData_10 = TransData(w1<@ f32 NCHW>) {src_format=NCHW, dst_format=FRACTAL_Z} -> <f32[16,3,3,3] NCHW @ f32 FRACTAL_Z> inserted_by=insert-conversions
Cast_11 = Cast(TransData_10<@ f32 FRACTAL_Z>) {dst_type=float16, is_backend_cast=true} -> <f32[16,3,3,3] NCHW @ f16 FRACTAL_Z> inserted_by=insert-conversions
conv1 = Conv2D(TransData_9<@ f16 NC1HWC0>, Cast_11<@ f16 FRACTAL_Z>) -> <f32[1,16,30,30] NCHW @ f16 NC1HWC0>
relu1 = Relu(conv1<@ f16 NC1HWC0>) -> <f32[1,16,30,30] NCHW @ f16 NC1HWC0>
TransData_12 = TransData(w2<@ f32 NCHW>) {src_format=NCHW, dst_format=FRACTAL_Z} -> <f32[32,16,3,3] NCHW @ f32 FRACTAL_Z> inserted_by=insert-conversions
Cast_13 = Cast(TransData_12<@ f32 FRACTAL_Z>) {dst_type=float16, is_backend_cast=true} -> <f32[32,16,3,3] NCHW @ f16 FRACTAL_Z> inserted_by=insert-conversions
conv2 = Conv2D(relu1<@ f16 NC1HWC0>, Cast_13<@ f16 FRACTAL_Z>) -> <f32[1,32,28,28] NCHW @ f16 NC1HWC0>
softmax = Softmax(conv2<@ f16 NC1HWC0>) {axis=1} -> <f32[1,32,28,28] NCHW @ f16 NC1HWC0>
TransData_14 = TransData(softmax<@ f16 NC1HWC0>) {src_format=NC1HWC0, dst_format=NCHW} -> <f32[1,32,28,28] NCHW @ f16 NCHW> inserted_by=insert-conversions
Cast_15 = Cast(TransData_14<@ f16 NCHW>) {dst_type=float32, is_backend_cast=true} -> <f32[1,32,28,28] NCHW @ f32 NCHW> inserted_by=insert-conversions
out = NetOutput(Cast_15)
