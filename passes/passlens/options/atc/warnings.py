"""What a run says at its start about the atc flags that its plan leaves out."""

from collections.abc import Iterator

from passlens.engine.atc_flags import NAMES_A_FILE
from passlens.engine.atc_words import parse_flags
from passlens.engine.pass_roles import has_role
from passlens.engine.roles import Role
from passlens.engine.settings import Settings
from passlens.ir import Graph, Notice
from passlens.options.atc.applying import recorded_flags
from passlens.options.atc.shapes import largest_gear


def atc_warnings(graph: Graph, settings: Settings) -> Iterator[Notice]:
    atc = settings.atc
    for message in (*atc.warnings, *_about_recorded_flags(graph, settings)):
        yield Notice("atc-flag", message)
    if atc.gears:
        is_planned = all(settings.shapes.get(name) == shape for name, shape in atc.shapes.items())
        planned = f"gear {atc.gear or largest_gear(atc.gears)}"
        message = (
            f"atc builds a static branch for each of the {len(atc.gears)} gears. This run plans "
            f"only {planned if is_planned else 'the given shapes'}; the option gear picks another."
        )
        yield Notice("atc-gear", message)
    if (atc.mix_lists or atc.mix_list_removals) and "mix" not in settings.precision:
        message = f"--modify_mixlist acts only under mixed precision, not {settings.precision}."
        yield Notice("atc-flag", message)
    sets_boundary = atc.aipp or atc.fp16_inputs or atc.out_nodes or atc.output_dtypes
    if sets_boundary and not has_role(settings.passes, Role.SETS_BOUNDARY):
        message = "No pass of this run applies atc's flags for inputs and outputs, as ge's do."
        yield Notice("atc-flag", message)


def _about_recorded_flags(graph: Graph, settings: Settings) -> Iterator[str]:
    recorded, used = recorded_flags(graph), parse_flags(settings.atc.words)
    if not has_role(settings.passes, Role.RESETS_KERNELS):
        return
    if recorded and not used:
        yield "This run does not use the atc flags that the model records."
    for flag in NAMES_A_FILE:
        if flag in recorded and flag not in used:
            yield (
                f"The model was compiled with --{flag}={recorded[flag]}, but does not hold that "
                "file, so it is planned without it."
            )
