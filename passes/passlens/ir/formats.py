"""Format names, under GE's spelling, and the sets of them that the passes ask about."""

from functools import cache

from passlens.ir.shapes import Shape

# GE's numbering, which its dumps and compiled models use.
FORMAT_NUMBERS = dict(
    enumerate(
        """NCHW NHWC ND NC1HWC0 FRACTAL_Z NC1C0HWPAD NHWC1C0 FSR_NCHW FRACTAL_DECONV C1HWNC0
        FRACTAL_DECONV_TRANSPOSE FRACTAL_DECONV_SP_STRIDE_TRANS NC1HWC0_C04 FRACTAL_Z_C04 CHWN
        FRACTAL_DECONV_SP_STRIDE8_TRANS HWCN NC1KHKWHWC0 BN_WEIGHT FILTER_HWCK
        HASHTABLE_LOOKUP_LOOKUPS HASHTABLE_LOOKUP_KEYS HASHTABLE_LOOKUP_VALUE
        HASHTABLE_LOOKUP_OUTPUT HASHTABLE_LOOKUP_HITS C1HWNCoC0 MD NDHWC FRACTAL_ZZ FRACTAL_NZ
        NCDHW DHWCN NDC1HWC0 FRACTAL_Z_3D CN NC DHWNC FRACTAL_Z_3D_TRANSPOSE FRACTAL_ZN_LSTM
        FRACTAL_Z_G RESERVED ALL NULL ND_RNN_BIAS FRACTAL_ZN_RNN NYUV NYUV_A NCL FRACTAL_Z_WINO
        C1HWC0 FRACTAL_NZ_C0_16 FRACTAL_NZ_C0_32 FRACTAL_NZ_C0_2 FRACTAL_NZ_C0_4
        FRACTAL_NZ_C0_8""".split()  # noqa: SIM905
    )
)

# MindSpore's name for "whatever the tensor's logical format is". Ports never hold it.
DEFAULT = "DefaultFormat"

# Row-major layouts that need no TransData between them.
COMMON = frozenset({"ND", "NCHW", "NCDHW"})
# Layouts that only order the axes.
PLAIN = COMMON | {"NHWC", "HWCN", "CHWN", "NDHWC", "DHWCN", "DHWNC", "NC", "CN", "NCL", "MD"}
THREE_D = frozenset({"NCDHW", "NDHWC", "DHWCN", "DHWNC", "NDC1HWC0", "FRACTAL_Z_3D"})
RNN = frozenset({"FRACTAL_ZN_RNN", "ND_RNN_BIAS"})
# Layouts that only weights are held in, and those of them that record a convolution's groups.
FILTER = frozenset({"FRACTAL_Z", "FRACTAL_Z_3D", "FRACTAL_Z_C04", "C1HWNCoC0", "FRACTAL_ZN_RNN"})
GROUPED = frozenset({"FRACTAL_Z", "FRACTAL_Z_3D"})
# Layouts that take a tensor of any rank as it is.
UNPADDED = RNN | {"ND", "NCHW", "FRACTAL_NZ", "FRACTAL_ZZ", "ChannelLast"}
# Layouts into which the host can convert a weight before it is loaded.
HOST = frozenset(
    {"NC1HWC0", "FRACTAL_Z", "FRACTAL_NZ", "C1HWNCoC0", "NC1HWC0_C04", "FRACTAL_Z_C04"}
    | {"NDC1HWC0", "FRACTAL_Z_3D"}
)
# Layouts that steer kernel selection when a feature map arrives in them.
SPECIAL = HOST | {"FRACTAL_ZN_LSTM", "FRACTAL_ZN_RNN", "NC1KHKWHWC0"}

KNOWN = frozenset({*FORMAT_NUMBERS.values(), "ChannelFirst", "ChannelLast"})
PACKED = KNOWN - PLAIN - {"RESERVED", "ALL", "NULL", "ChannelFirst", "ChannelLast"}
SPELLINGS = {name.upper(): name for name in (*KNOWN, DEFAULT)} | {
    "DEFAULT": DEFAULT,
    "FRACZ": "FRACTAL_Z",
    "5HD": "NC1HWC0",
}


@cache
def parse_format(text: str) -> str:
    """Normalise a format's spelling. A name that we do not know is carried along as it is."""
    return SPELLINGS.get(text.strip().upper().removeprefix("FORMAT_"), text.strip())


def plain_format(shape: Shape | None) -> str:
    """The logical format of a tensor whose file names none."""
    return "NCHW" if shape is not None and len(shape) == 4 else "ND"
