"""The search for what must stay in fp32, as a run of the service."""

import io

import numpy as np
import onnx

from tests.numerics.test_fp32_search import OVERFLOW


def test_a_search_is_a_what_if_that_can_be_repeated(server, tmp_path):
    onnx.save(OVERFLOW, tmp_path / "model.onnx")
    np.save(sample := io.BytesIO(), np.ones((2, 1, 64)))
    run = server.run(tmp_path / "model.onnx", target="ascend310b")
    route = f"/runs/{run['id']}/fp32-search"
    for bound in ("-1", "nan", "x"):
        assert server.api.post(route, params={"accuracy": bound}).status_code == 422
    refused = server.api.post(f"{route}?accuracy=0.01", files=[("file", ("bad.npy", b"1,2"))])
    assert refused.status_code == 422 and refused.json()["detail"].startswith("bad.npy: ")
    files = [("file", ("s.npy", sample.getvalue()))]
    search = server.ended(server.api.post(f"{route}?accuracy=0.01", files=files).json()["id"])
    found = search["results"]["fp32"]
    assert (search["parent"], search["settings"]["target"]) == (run["id"], "ascend310b")
    assert sorted(found["kept"]) == ["root", "square"] and found["samples"] == 2
    assert search["settings"]["atc"]["keep_dtype"] == found["kept"]
    assert search["passes"][-1]["casts"] > run["passes"][-1]["casts"]
    again = server.ended(server.api.post(f"/runs/{search['id']}/rerun").json()["id"])
    assert again["results"]["fp32"] == found
