"""The options of a run as the fields of a request."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

from pydantic import BaseModel, ConfigDict, Field, create_model

from passlens.options import OPTIONS, JsonOptions
from passlens.options.kinds import Option, Switch


def _model(title: str, options: Mapping[str, Option]) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for name, option in options.items():
        kind = option.json_type
        if isinstance(option, Switch) and option.parts:
            kind |= _model(f"{name.title().replace('_', '')}Options", option.parts)
        fields[name] = kind | None, Field(None, description=option.help)
    return create_model(title, __config__=ConfigDict(extra="forbid"), **fields)


if TYPE_CHECKING:
    _Fields = BaseModel
else:
    _Fields = _model("Fields", OPTIONS)


class OptionFields(_Fields):
    """The options of a run."""

    def given(self) -> JsonOptions:
        return cast(JsonOptions, self.model_dump(include=set(OPTIONS), exclude_none=True))
