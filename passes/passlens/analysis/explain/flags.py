"""Spelling a proposal as atc flags, and as the what-if that adds them to the user's command."""

import json
from typing import NamedTuple

from passlens.analysis.explain.flow import Flow
from passlens.analysis.explain.proposals import Lever, Proposal
from passlens.analysis.explain.report import Trial
from passlens.engine.atc_options import AtcOptions
from passlens.engine.atc_words import Flags, is_writable, parse_flags, split_list, write_flags
from passlens.ops.boundary import net_output

_PIXEL_FORMATS = {1: "YUV400_U8", 3: "RGB888_U8", 4: "ARGB8888_U8"}


class FlagChange(NamedTuple):
    words: list[str]
    """The flags that are new or changed, or whose files are."""
    what_if: Trial


def as_flags(proposal: Proposal, flow: Flow, atc: AtcOptions) -> FlagChange | None:
    """None if atc's syntax cannot say it."""
    command, names = _Command(atc), proposal.names
    match proposal.lever:
        case Lever.AIPP:
            command.add_aipp(flow, names)
        case Lever.FP16_INPUTS if names := tuple(filter(is_writable, names)):
            command.changed["input_fp16_nodes"] = ";".join((*atc.fp16_inputs, *names))
        case Lever.FP16_OUTPUTS:
            command.add_fp16_outputs(flow)
        case Lever.FORCE_FP16 if "precision_mode_v2" in command.flags:
            command.changed["precision_mode_v2"] = "fp16"
        case Lever.FORCE_FP16:
            command.changed["precision_mode"] = "force_fp16"
        case Lever.KEEP_DTYPE if lines := [n for n in names if is_writable(n, in_file=True)]:
            command.append("keep_dtype", "keep_dtype.cfg", lines)
        case Lever.UNLIST:
            command.unlist(proposal.kind, names)
    if not command.changed:
        return None
    is_forced = proposal.lever is Lever.FORCE_FP16
    what_if = Trial(
        atc=write_flags(command.flags | command.changed),
        atc_files=atc.files | command.files,
        # An option of the run's own would win over the flag.
        precision="force-fp16" if is_forced else None,
        check_numerics=True if is_forced or proposal.lever is Lever.UNLIST else None,
    )
    return FlagChange(write_flags(command.changed), what_if)


class _Command:
    """The user's atc command, and the changes to it."""

    def __init__(self, atc: AtcOptions) -> None:
        self._atc = atc
        self.flags = parse_flags(atc.words)
        self.changed: Flags = {}
        self.files: dict[str, str] = {}

    def append(self, flag: str, usual_name: str, lines: list[str]) -> None:
        name = self.changed[flag] = self.flags.get(flag, usual_name)
        kept = self._atc.files.get(name, "").splitlines()
        self.files[name] = "".join(f"{line}\n" for line in (*kept, *lines))

    def unlist(self, flag: str, selectors: tuple[str, ...]) -> None:
        """Drop the lines that start with these selectors. An export has no file to drop from."""
        if (name := self.flags.get(flag)) and name in self._atc.files:
            starts = tuple([f"{each}:" for each in selectors])
            lines = self._atc.files[name].removeprefix("\ufeff").splitlines(keepends=True)
            self.changed[flag] = name
            self.files[name] = "".join(x for x in lines if not f"{x.strip()}:".startswith(starts))

    def add_aipp(self, flow: Flow, inputs: tuple[str, ...]) -> None:
        blocks = []
        for name in filter(is_writable, inputs):
            port = flow.graph[name].outputs[0]
            shape, is_last = port.shape or (), self._atc.input_format == "NHWC"
            channels = shape[-1 if is_last or port.logical_format == "NHWC" else 1]
            if (pixels := _PIXEL_FORMATS.get(channels)) and name not in self._atc.packed_inputs:
                quoted = json.dumps(name, ensure_ascii=False)
                keys = f"aipp_mode: static related_input_name: {quoted} input_format: {pixels}"
                blocks.append(f"aipp_op {{ {keys} }}")
        if blocks:
            self.append("insert_op_conf", "aipp.cfg", blocks)
            self._drop_fp16_inputs(inputs)

    def _drop_fp16_inputs(self, dropped: tuple[str, ...]) -> None:
        """atc refuses an input that is in both flags."""
        atc = self._atc
        kept = [name for name in atc.fp16_inputs if name not in dropped]
        if len(kept) == len(atc.fp16_inputs):
            return
        self.flags.pop("input_fp16_nodes", None)
        self.flags.pop("is_input_adjust_hw_layout", None)
        if kept:
            self.flags["input_fp16_nodes"] = ";".join(kept)
        if atc.packed_inputs:
            switches = (str(name in atc.packed_inputs).lower() for name in kept)
            self.flags["is_input_adjust_hw_layout"] = ",".join(switches)

    def add_fp16_outputs(self, flow: Flow) -> None:
        """Return in float16 only the outputs that are computed in it, so that no value changes."""
        graph = flow.graph
        if (end := net_output(graph)) is None:
            return
        edges = flow.edges["up"][end.id]
        sides = [(edge.have.physical.dtype, edge.want.physical.dtype) for edge in edges]
        given = self.flags.get("output_type", "")
        if all(have == "float16" and want in ("float16", "float32") for have, want in sides):
            self.changed["output_type"] = "FP16"
            return
        outputs = split_list(self.flags.get("out_nodes", "")) or list(end.attrs.get("names", ()))
        outputs = outputs or [f"{graph[e.source.node].name}:{e.source.index}" for e in edges]
        if len(outputs) == len(edges) and all(map(is_writable, outputs)):
            pairs = zip(outputs, sides, strict=True)
            narrowed = [f"{name}:FP16" for name, side in pairs if side == ("float16", "float32")]
            if "out_nodes" not in self.flags:
                self.changed["out_nodes"] = ";".join(outputs)
            self.changed["output_type"] = ";".join([*split_list(given), *narrowed])
