"""The page draws the blocks of the device shapes that the library computes."""

from pathlib import Path

import msgspec
import pytest

from passlens.ir import Port
from passlens.ir.device_shapes import Blocking, default_c0, device_shape

CASES = Path(__file__).parents[2] / "frontend/src/canvas/tensor/cases.json"
PORTS = msgspec.json.decode(CASES.read_bytes(), type=list[Port])


@pytest.mark.parametrize("port", PORTS, ids=lambda port: f"{port.device.format}{port.shape}")
def test_a_case_of_the_page_has_the_device_shape_of_the_library(port):
    device = port.device
    blocking = Blocking(default_c0(device.dtype), device.groups)
    found = device_shape(
        port.shape, port.logical_format, device.format, blocking, device.reshape_type
    )
    assert found == device.shape
