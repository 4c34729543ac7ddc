"""Running `passlens` as a user does."""

import json
import subprocess

from tests.server.running import PATIENCE_SECONDS, PROGRAM, clean_environment


def passlens(*arguments, status=0, **environment):
    """The finished process. It must end with `status`, and never with a traceback."""
    result = subprocess.run(
        [*PROGRAM, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=clean_environment(**environment),
        timeout=PATIENCE_SECONDS,
    )
    assert result.returncode == status, result.stdout + result.stderr
    assert "Traceback (most recent" not in result.stderr
    return result


def saved(folder, graph, name="graph.json"):
    (folder / name).write_text(json.dumps(graph))
    return folder / name
