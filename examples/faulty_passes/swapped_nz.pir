graph swapped_nz

a = Data() -> <f16[16,32]>
b = Data() -> <f16[32,32]>

# Step 1 is right by luck: with one row of tiles, both orders are the same.
pack_a = TransData(a) -> <f16[16,32] @ FRACTAL_NZ>
# Step 2 is wrong.
pack_b = TransData(b) -> <f16[32,32] @ FRACTAL_NZ>

product = MatMul(pack_a<@ FRACTAL_NZ>, pack_b<@ FRACTAL_NZ>) -> <f16[16,32] @ FRACTAL_NZ>
unpack = TransData(product<@ FRACTAL_NZ>) -> <f16[16,32]>
out = NetOutput(unpack)
