"""The scope of an ONNX node: the path of the model's module that made it."""

import re

from onnx import NodeProto

from passlens.io.onnx.weights import text

_NAME_SCOPES = "pkg.torch.onnx.name_scopes"
_NO_MODULE = ("", "_empty_nn_module_stack_from_metadata_hook")
_QUOTED = re.compile(r"'([^']*)'")


def scope_of(proto: NodeProto, name: str) -> str:
    """The scope in the dynamo exporter's metadata, or else the folder of the node's name."""
    for each in proto.metadata_props[:]:
        if each.key == _NAME_SCOPES and (scope := _module_path(text(each.value))):
            return scope
    return name.rpartition("/")[0].strip("/")


def _module_path(name_scopes: str) -> str:
    """`['', 'vit', 'vit.layers.1', 'add_3']` gives `vit/layers.1`: the last item is the node."""
    modules = [module for module in _QUOTED.findall(name_scopes)[:-1] if module not in _NO_MODULE]
    parents = ["", *modules]
    return "/".join(
        module.removeprefix(f"{parent}.") for parent, module in zip(parents, modules, strict=False)
    )
