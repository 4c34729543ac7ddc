"""The sentences that say by what means a remedy is achieved."""

import shlex
from collections.abc import Iterable

from passlens.analysis.explain.proposals import Lever

TOO_SMALL = "None: the saving would be too small to matter."

_NARROWS = "That narrows the model's dtype, so run the numeric check first."
_BY_FLAG = {
    Lever.AIPP: "If the input is made from 8-bit images, give atc {flags}: AIPP then writes the"
    " packed float16 tensor itself. Put your mean and scale in that file.",
    Lever.FP16_INPUTS: "Give atc {flags}, and hand over float16. The ops read float16 already,"
    " so the results stay the same.",
    Lever.FP16_OUTPUTS: "Give atc {flags}, and take float16. The ops write float16 already,"
    " so the results stay the same.",
    Lever.FORCE_FP16: f"Give atc {{flags}}. {_NARROWS}",
    Lever.KEEP_DTYPE: "Give atc {flags}, with a file that lists the ops between the wide ones.",
    Lever.UNLIST: f"Take the op out of the file of atc's {{flags}}. {_NARROWS}",
}


def flag_text(words: Iterable[str]) -> str:
    """Write flags for a shell, with quotes around a value alone."""
    parts = (word.partition("=") for word in words)
    return " ".join(f"{flag}={shlex.quote(value)}" for flag, _, value in parts)


def by_flag(lever: Lever, flags: str) -> str:
    return _BY_FLAG[lever].format(flags=flags)


def by_fix(fix: str) -> str:
    return f"Run `passlens fix`: its fix {fix} removes this conversion, after a numeric check."


def declined(fix: str, why: str) -> str:
    return f"The fix {fix} would, but `passlens fix` declines it. {why}"


def out_of_reach(*, knows_fixes: bool) -> str:
    """Without `knows_fixes`, the fixes were not tried: they need a run of the ONNX model."""
    if knows_fixes:
        return "No atc flag and no fix of PassLens removes this conversion."
    return "No atc flag removes this conversion."
