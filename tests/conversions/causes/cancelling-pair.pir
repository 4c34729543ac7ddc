## Each kernel is wrapped, and nothing cancels the pairs.
# run = { pipeline = "mindspore", skip = "eliminate-redundant" }
# culprit = "second"
# cause = "first gives NC1HWC0 and second reads NC1HWC0"
# remedy = "Let the pair cancel: that is the work of the pass eliminate-redundant."
x = Data() -> <f16[1,16,8,8]>
w = Const() -> <f16[16,16,1,1]> fill=1
first = Conv2D(x, w) -> <f16[1,16,8,8]>
second = Conv2D(first, w) -> <f16[1,16,8,8]>
out = NetOutput(second)
