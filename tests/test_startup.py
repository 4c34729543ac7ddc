"""What a fresh process has imported. Each test needs a process of its own."""

import subprocess
import sys

import passlens


def output_of(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_a_stored_sentence_is_known_whatever_was_imported_first():
    before, after = output_of("""
import importlib, pkgutil, passlens
from passlens.engine import reasons
reasons.sentence_of("none", {})
print(len(reasons._SENTENCES))
for module in pkgutil.walk_packages(passlens.__path__, "passlens."):
    importlib.import_module(module.name)
print(len(reasons._SENTENCES))
""")
    assert before == after


def test_names_that_are_imported_on_first_use_are_listed():
    assert set(passlens.__all__) <= set(dir(passlens))
    assert not hasattr(passlens, "no_such_name")


def test_a_plain_run_imports_no_other_command_and_no_analysis(tmp_path):
    (model := tmp_path / "model.pir").write_text("x = Data() -> <f32[1,16]>\ny = Relu(x)")
    modules = output_of(f"""
import sys
from passlens_server.cli import main
sys.argv = ["passlens", "run", {str(model)!r}, "--pipeline", "mindspore", "--json"]
try:
    main()
finally:
    print(*sys.modules)
""")
    assert "passlens_server.cli.commands.run" in modules
    unneeded = ("passlens.analysis", "passlens.timeline", "passlens.fixing", "rich", "quickjs")
    unneeded += ("passlens.transforms.fixes", "passlens.transforms.ge")
    assert not [name for name in modules if name.startswith(unneeded)]


def test_a_plug_in_keeps_the_name_of_a_built_in_pass_that_is_imported_later():
    assert output_of("""
import passlens
from passlens.engine.passes import registered_passes

@passlens.register
class Mine(passlens.Pass):
    name = "remove-casts"
    def run(self, rewriter):
        yield from ()

print(registered_passes()["remove-casts"].__name__)
""") == ["Mine"]
