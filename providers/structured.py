"""Reading JSON out of what a model wrote."""

import json
import re
from contextlib import suppress

from pydantic import BaseModel

from providers.base import Json, ModelError
from providers.thinking import CLOSE, strip_thinking

_OPENING_FENCE = re.compile(r"^```(?:json)?[ \t]*\r?\n(?=\s*\{)", re.M | re.I)
_CLOSING_FENCE = re.compile(r"```[ \t\r]*$", re.M)
_JSON_START = re.compile(r"""\{\s*["'}]|\[\s*\{""")


def parse_json(text: str) -> Json:
    """Return the JSON object in `text`, whatever fences, thinking or prose surround it."""
    answer = strip_thinking(text)
    value, end = _first_object(answer)
    # Thinking may end in the middle of a line, after a draft. A tag inside the object is only quoted.
    if (closed := answer.find(CLOSE, end)) >= 0:
        value, _end = _first_object(answer[closed + len(CLOSE) :])
    if value is None:
        raise ModelError("unparseable", "the reply holds no complete JSON object")
    return value


def strict_schema(model: type[BaseModel]) -> Json:
    """A reply model's schema as strict servers want it: self-contained, and with every field required."""
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})

    def strict(node: Json) -> Json:
        node = definitions[node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        made = {key: node[key] for key in ("type", "enum") if key in node}
        if "anyOf" in node:
            made["type"] = [option["type"] for option in node["anyOf"]]
        if "items" in node:
            made["items"] = strict(node["items"])
        if "properties" in node:
            fields = {name: strict(field) for name, field in node["properties"].items()}
            made |= {"properties": fields, "required": list(fields), "additionalProperties": False}
        return made

    return strict(schema)


def _first_object(text: str) -> tuple[Json | None, int]:
    """With where it ends, or 0."""
    first, last = 0, len(text)
    if (opening := _OPENING_FENCE.search(text)) and (closing := _CLOSING_FENCE.search(text, opening.end())):
        first, last = opening.end(), closing.start()
    # Only the first start is tried. A later one could lie inside a cut or broken object, and a
    # fragment of the answer would then pass for all of it.
    if start := _JSON_START.search(text, first, last):
        with suppress(ValueError, RecursionError):
            value, end = json.JSONDecoder(strict=False).raw_decode(text[:last], start.start())
            if isinstance(value, dict):
                return value, end
    return None, 0
