"""Small models for the tests of atc's flags."""

CONV = """
graph m dialect=onnx attrs={opsets={ai.onnx=17}}
x = Data() -> <f32[1,3,16,16]>
w = Const() -> <f32[8,3,3,3]>
conv = Conv(x, w) {pads=[1,1,1,1]} -> <?[?] ?>
relu = Relu(conv) -> <?[?] ?>
exp = Exp(relu) -> <?[?] ?>
out = NetOutput(exp) {names=[scores]}
"""

PADDED_CONV = """
graph m dialect=onnx attrs={opsets={ai.onnx=17}}
x = Data() -> <f32[1,3,16,16]>
pads = Const() -> <i64[8]> value=[0,0,1,1,0,0,1,1]
w = Const() -> <f32[8,3,3,3]>
pad = Pad(x, pads) -> <?[?] ?>
conv = Conv(pad, w) -> <?[?] ?>
out = NetOutput(conv)
"""
