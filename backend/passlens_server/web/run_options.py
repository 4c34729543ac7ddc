"""The options of a run, as REST takes them. Each is a keyword of `resolve_settings`."""

from typing import Any

from pydantic import BaseModel, Field


class NumericCheckOptions(BaseModel, extra="forbid"):
    """Each bound is a share of the compared tensor's largest magnitude."""

    seed: int | None = None
    fp32_bound: float | None = Field(None, description="For a reassociating step.")
    fp16_bound: float | None = Field(None, description="For a reassociating step.")
    warn_above: float | None = Field(None, description="For a precision-changing step.")
    inputs: dict[str, Any] | None = Field(
        None, description="By input name: nested lists, or a .npy file in base64."
    )


class RunOptions(BaseModel, extra="forbid"):
    pipeline: str | None = Field(None, description="Default: the one for the graph's dialect.")
    passes: list[str] | str | None = Field(
        None, description="In place of a pipeline. Each is `name` or `name{key=value}`."
    )
    target: str | None = Field(None, description="A name from `GET /targets`.")
    precision: str | None = Field(None, description="`keep`, `allow-fp16` or `force-fp16`.")
    shapes: dict[str, list[int]] | None = Field(None, description="By the name of a graph input.")
    reset: bool | None = Field(None, description="Replan a graph that is already compiled.")
    skip: list[str] | None = Field(None, description="Passes to leave out.")
    optimize: bool | None = Field(None, description="Choose formats for the fewest bytes moved.")
    pins: dict[str, str] | None = Field(
        None, description="By node name: `FORMAT`, `FORMAT:DTYPE` or `:DTYPE`."
    )
    supports: dict[str, str] | None = Field(
        None, description="By node name, a format that its kernel is pretended to support."
    )
    verify_each: bool | None = Field(None, description="Stop at a step that breaks the graph.")
    check_numerics: bool | NumericCheckOptions | None = Field(
        None, description="Stop at a step that changes the numbers."
    )

    def keywords(self) -> dict[str, Any]:
        return self.model_dump(include=set(RunOptions.model_fields), exclude_none=True)
