"""The comparison itself: it tells a break from an addition."""

import json
from types import SimpleNamespace

import pytest
import typer

from tests.released.promises import command_promises, python_promises
from tests.released.record import HERE
from tests.released.rest_promises import rest_promises


@pytest.mark.parametrize(
    ("changed", "breaks"),
    [
        (lambda path, depth=1, extra=None: None, False),
        (lambda path="", depth=1: None, False),
        (lambda file, depth=1: None, True),
        (lambda path, depth=2: None, True),
        (lambda path, *, depth=1: None, True),
        (lambda path, depth=1, *, extra: None, True),
        (lambda path: None, True),
    ],
)
def test_a_change_to_a_function(changed, breaks):
    old, new = (
        python_promises(SimpleNamespace(__all__=["load"], load=each))
        for each in (lambda path, depth=1: None, changed)
    )
    assert bool(old.broken_by(new)) == breaks


@pytest.mark.parametrize(
    ("changed", "breaks"),
    [
        (lambda renamed, port=1, host="": None, False),
        (lambda file, port=2: None, True),
        (lambda file, socket=1: None, True),
        (lambda file, other, port=1: None, True),
    ],
)
def test_a_change_to_a_command(changed, breaks):
    def promised(function):
        app = typer.Typer()
        app.callback()(lambda: None)
        app.command("serve")(function)
        return command_promises(app)

    assert bool(promised(lambda file, port=1: None).broken_by(promised(changed))) == breaks


@pytest.mark.parametrize(
    ("schema", "change", "breaks"),
    [
        ("RunInfo", lambda it: it["properties"].update(extra={"type": "string"}), False),
        ("RunInfo", lambda it: it["properties"]["kind"]["enum"].append("extra"), False),
        ("RunRequest", lambda it: it["properties"].update(extra={"type": "string"}), False),
        ("Renaming", lambda it: it["properties"]["name"].update(maxLength=9999), False),
        ("PassEntry", lambda it: it["properties"].pop("casts"), True),
        ("PassEntry", lambda it: it["required"].remove("casts"), True),
        ("PassEntry", lambda it: it["properties"]["casts"].update(type="string"), True),
        ("RunRequest", lambda it: it["required"].append("target"), True),
        ("RunRequest", lambda it: it["properties"]["passes"]["anyOf"].pop(0), True),
        ("Renaming", lambda it: it["properties"]["name"].update(maxLength=9), True),
    ],
)
def test_a_change_to_the_rest_api(schema, change, breaks):
    document = json.loads((HERE / "0.1.0/openapi.json").read_text())
    old = rest_promises(document)
    change(document["components"]["schemas"][schema])
    assert bool(old.broken_by(rest_promises(document))) == breaks
