"""The numbers by which GE and MindSpore name a dtype where it is a value or an attribute."""


def _numbered(first: int, names: str) -> dict[str, int]:
    return {name: number for number, name in enumerate(names.split(), first)}


GE_TYPE_NUMBERS = {
    **_numbered(0, "float32 float16 int8 int32 uint8"),
    **_numbered(6, "int16 uint16 uint32 int64 uint64 float64 bool string dual_sub_int8"),
    **_numbered(15, "dual_sub_uint8 complex64 complex128 qint8 qint16 qint32 quint8 quint16"),
    **_numbered(23, "resource string_ref dual variant bfloat16"),
    **_numbered(29, "int4 uint1 int2 uint2 complex32"),
}

# From 45 up, the numbers are those of the releases that have bfloat16.
MINDSPORE_TYPE_NUMBERS = {
    "bool": 30,
    **_numbered(32, "int8 int16 int32 int64"),
    **_numbered(37, "uint8 uint16 uint32 uint64"),
    **_numbered(42, "float16 float32 float64 bfloat16"),
    **_numbered(48, "complex64 complex128 int4"),
}
