"""Targets by name or `soc_version`. The built-in ones are the files in ge/ and mindspore/."""

from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from passlens.errors import ReadError, UsageError, unknown_name
from passlens.ir import Graph, Notice
from passlens.ops import lookup
from passlens.targets.deriving import as_assumed, derive, with_definition_names
from passlens.targets.notation import TargetFile, read_notation
from passlens.targets.table import Compiler, Feature, OpKernels, Target

DEFAULT_TARGET = "ascend910"

# The `soc_version`s of each built-in target, after "Ascend". The 710 was renamed 310P.
_SOC_VERSIONS = {
    "ascend310": "310",
    "ascend310p": "310p 310p[0-9] 610* 710*",
    "ascend310b": "310b 310b[0-9]",
    "ascend910": "910 910a 910b 910pro[ab] 910premiuma",
    "ascend910b": "910b[0-9] 910b[0-9]c 910b[0-9]-[0-9] 910c* 910_93*",
    "ascend950": "950 950pr* 950dt* 910_95*",
}
_USUAL_CHIPS = {
    "ascend310": "Ascend310",
    "ascend310p": "Ascend310P3",
    "ascend310b": "Ascend310B4",
    "ascend910": "Ascend910A",
    "ascend910b": "Ascend910B3",
    "ascend950": "Ascend950PR_9599",
}
_FOLDER = Path(__file__).parent
_TARGETS: dict[str, Target] = {}


def target_names() -> list[str]:
    return sorted({*_TARGETS, *_SOC_VERSIONS})


def register_target(target: Target) -> Target:
    _TARGETS[target.name] = target
    return target


def load_target(name: str) -> Target:
    """Return a target by its name, or else by a `soc_version`. The name is never used as a path.

    So `Ascend910B` is the target of that name here, while the `soc_version` is a 910.
    """
    if (known := known_target(name)) is None:
        raise UsageError(unknown_name("target", name.lower(), target_names()), field="target")
    return _TARGETS.get(known) or register_target(_built_in(known))


def known_target(text: str) -> str | None:
    """Return the name of the target that a name or a `soc_version` stands for."""
    names = (name for name in (text, text.lower()) if name in _TARGETS or name in _SOC_VERSIONS)
    return next(names, None) or target_of_chip(text)


def target_of_chip(soc_version: str) -> str | None:
    """Return the name of the target for a chip. The longest prefix in `chips` comes first."""
    chip = soc_version.strip().lower()
    prefixes = [(len(p), t.name) for t in _TARGETS.values() for p in t.chips if _begins(chip, p)]
    if prefixes:
        return max(prefixes)[1]
    for name, patterns in _SOC_VERSIONS.items():
        if any(fnmatchcase(chip, f"ascend{pattern}") for pattern in patterns.split()):
            return name
    return None


def soc_versions(name: str) -> list[str]:
    """Return the chips of a target, for a reader: `x` is any digit, and `*` any ending."""
    patterns = [pattern.upper() for pattern in _SOC_VERSIONS.get(name, "").split()]
    built_in = [f"Ascend{pattern.replace('[0-9]', 'x')}" for pattern in patterns]
    return built_in or [f"{prefix}*" for prefix in load_target(name).chips]


def is_built_in(name: str) -> bool:
    return name in _SOC_VERSIONS


def usual_chip(target: Target) -> str:
    """Return one `soc_version` of a target, for a user who named none."""
    base = (target.user_file and target.user_file.based_on) or ""
    named = known_target(base or target.name.strip("/")) or DEFAULT_TARGET
    if not is_built_in(target.name) and target.chips:
        return target.chips[0]
    return _USUAL_CHIPS.get(named, _USUAL_CHIPS[DEFAULT_TARGET])


def nearest_target(soc_version: str) -> Target:
    """Return the target for a compiled model's chip, or the default for an unknown one."""
    return load_target(target_of_chip(soc_version) or DEFAULT_TARGET)


def chip_warnings(graph: Graph, target: str) -> list[Notice]:
    """Warn if the default target stands in for a chip that a file names and we do not know."""
    chip = str(graph.attrs.get("soc_version", "")).strip()
    if not chip or target != DEFAULT_TARGET or target_of_chip(chip):
        return []
    message = f"PassLens has no target for the chip {chip}, and uses {target}. Choose a target."
    return [Notice("unknown-chip", message)]


def parse_target(name: str, text: str) -> Target:
    """Read a user's target. Its rows hold for both compilers."""
    file = read_notation(name, text)
    if not file.description:
        raise ReadError("Object missing required field `description`", file=name)
    base = load_target(file.based_on) if file.based_on else _empty("mindspore")
    ge_base = base.for_ge if file.based_on else _empty("ge")
    ge_view = derive(name, file, ge_base, by_definition=True)
    return replace(derive(name, file, base, by_definition=True), ge_view=lambda: ge_view)


def _begins(chip: str, prefix: str) -> bool:
    return chip.startswith(prefix.lower())


def _empty(compiler: Compiler) -> Target:
    return Target("", "", {}, compiler=compiler)


def _built_in(name: str) -> Target:
    """MindSpore takes the kernels of today's compiler on the chips that came after its table."""
    if not (_FOLDER / "mindspore" / f"{name}.toml").exists():
        return _for_ge(name)
    own = _table("mindspore", name)

    @cache
    def ge_view() -> Target:
        ge = _for_ge(name)
        return replace(ge, ops={op: _confirmed(entry, own, op) for op, entry in ge.ops.items()})

    description = _file("ge", name).description
    return replace(own, description=description, features=_features(name), ge_view=ge_view)


def _for_ge(name: str) -> Target:
    ge = _table("ge", name)
    # Ops that only MindSpore's table lists, such as those of training, keep its rows.
    ops = as_assumed(_table("mindspore", DEFAULT_TARGET).ops) | with_definition_names(ge.ops)
    return replace(ge, ops=ops)


def _features(name: str) -> frozenset[Feature]:
    file = _file("ge", name)
    if file.features is None and file.based_on:
        return _features(file.based_on)
    return frozenset(file.features or ())


@cache
def _table(compiler: Compiler, name: str) -> Target:
    file = _file(compiler, name)
    base = _table(compiler, file.based_on) if file.based_on else _empty(compiler)
    return derive(name, file, base, by_definition=False)


@cache
def _file(compiler: Compiler, name: str) -> TargetFile:
    """Read `name.toml`, followed by the files of the folder `name` if there is one."""
    folder = _FOLDER / compiler
    paths = [folder / f"{name}.toml", *sorted(folder.glob(f"{name}/*.toml"))]
    return read_notation(name, "\n".join(path.read_text("utf-8") for path in paths))


def _confirmed(entry: OpKernels, mindspore: Target, op: str) -> OpKernels:
    """Mark the assumed rows that MindSpore's table declares for the same chip."""
    theirs = mindspore.ops.get(lookup(op).name)
    if theirs is None or theirs.pattern != entry.pattern:
        return entry
    declared = {
        k._replace(evidence="assumed"): k for k in theirs.kernels if k.evidence == "declared"
    }
    return entry._replace(kernels=tuple([declared.get(k, k) for k in entry.kernels]))
