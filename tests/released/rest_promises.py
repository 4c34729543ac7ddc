"""The promises of an OpenAPI document."""

from tests.released.promises import Promises

# The sign makes each number grow with its strictness.
_BOUNDS = {"minimum": 1, "exclusiveMinimum": 1, "minLength": 1, "minItems": 1}
_BOUNDS |= {"maximum": -1, "exclusiveMaximum": -1, "maxLength": -1, "maxItems": -1}


def rest_promises(document):
    promises, schemas = Promises(), document["components"]["schemas"]
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = promises.offer(f"{method.upper()} {path}")
            for parameter in operation.get("parameters", ()):
                place = f"{route} {parameter['in']} {parameter['name']}"
                _add_schema(promises, schemas, place, parameter["schema"], is_request=True)
                if parameter.get("required"):
                    promises.demand(route, f"needs {parameter['name']}")
            body = operation.get("requestBody", {})
            if body.get("required"):
                promises.demand(route, "needs a body")
            for label, part in {"body": body, **operation["responses"]}.items():
                if part:
                    promises.offer(f"{route} {label}")
                for media_type, content in part.get("content", {}).items():
                    place, schema = f"{route} {label} {media_type} ", content.get("schema", {})
                    _add_schema(promises, schemas, place, schema, is_request=part is body)
    return promises


def _add_schema(promises, schemas, top, schema, is_request):
    """Places are named by their path from the top, so renaming a type breaks nothing."""
    pending = [(top, schema, ())]
    for place, part, within in pending:
        promises.offer(place)
        if name := part.get("$ref", "").rpartition("/")[2]:
            if name not in within:
                pending.append((place, schemas[name], (*within, name)))
            continue
        _add_facts(promises, place, part, is_request)
        inner = [(place, each) for key in ("anyOf", "oneOf", "allOf") for each in part.get(key, ())]
        inner += [(f"{place}.{key}", each) for key, each in part.get("properties", {}).items()]
        inner += [(f"{place}[{n}]", each) for n, each in enumerate(part.get("prefixItems", ()))]
        inner += [(f"{place}[]", part.get("items"))]
        inner += [(f"{place}.*", part.get("additionalProperties"))]
        pending += [(at, each, within) for at, each in inner if isinstance(each, dict)]


def _add_facts(promises, place, schema, is_request):
    for value in schema.get("enum", [schema["const"]] if "const" in schema else ()):
        promises.offer(f"{place} may be {value!r}")
    if is_request:
        if "type" in schema:
            promises.offer(f"{place} takes {schema['type']}")
        for name in schema.get("required", ()):
            promises.demand(place, f"needs {name}")
        for bound in _BOUNDS.keys() & schema.keys():
            promises.demand(place, bound, _BOUNDS[bound] * schema[bound])
    else:
        if "type" in schema:
            promises.demand(place, f"must be read as {schema['type']}")
        for name in schema.get("required", ()):
            promises.offer(f"{place} always has {name}")
