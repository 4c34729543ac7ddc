"""The size of one page of `GET /runs`, for a dump of 500 lineages against one of 100.

Run: python -m benchmarks.listing

Both pages have the default length of 100 runs. Exits with 1 if the ratio is over its limit.
"""

import sys

from benchmarks.browser import fresh_server
from benchmarks.inputs import option_parser
from benchmarks.limits import HEADER, report
from benchmarks.service import expect, wait_until

LIMIT = 1.1
STAGE = b'graph {\n  name: "net"\n  op {\n    name: "x"\n    type: "Data"\n  }\n}\n'


def page_bytes(lineages: int) -> int:
    names = [f"ge_proto_{at:08}_graph_{at}_PreRunBegin.txt" for at in range(lineages)]
    with fresh_server() as server:
        files = [("file", (name, STAGE)) for name in names]
        run = expect(server.api.post("/runs/import", files=files), 202)
        assert len(run["lineages"]) == lineages
        wait_until(lambda: all(each["status"] == "done" for each in server.get("/runs")["items"]))
        return len(server.api.get("/runs").content)


def main() -> bool:
    large, small = (page_bytes(lineages) / 1000 for lineages in (500, 100))
    print(HEADER)
    return report("A page of `GET /runs`, 500 against 100 lineages", large, small, "kB", LIMIT)


if __name__ == "__main__":
    option_parser(__doc__).parse_args()
    sys.exit(not main())
