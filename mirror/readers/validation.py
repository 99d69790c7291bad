"""Validates untrusted JSON values with msgspec, and explains its errors in plain words."""

import re
from collections.abc import Collection, Mapping
from dataclasses import is_dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Meta, inspect

from mirror.readers.cells.typed import MAX_INTEGER
from mirror.readers.records import BadRow, quote

Value = TypeVar("Value")

# A Meta's description completes the message "… is 5, not …".
WHOLE_NUMBER = Meta(ge=0, le=MAX_INTEGER, description=f"a whole number from 0 to {MAX_INTEGER}")
_DESCRIPTIONS = {"BoolType": "true or false", "ListType": "a list", "DateTimeType": "an ISO date"}


def text(longest: int) -> Meta:
    return Meta(max_length=longest, description=f"text of at most {longest:,} characters")


def items(most: int, least: int = 0) -> Meta:
    size = f"{most:,}" if least == most else f"{least} to {most:,}"
    return Meta(min_length=least, max_length=most, description=f"a list of {size}")


def one_of(*choices: str) -> Meta:
    pattern = rf"\A({'|'.join(map(re.escape, choices))})\Z"
    return Meta(pattern=pattern, description=" or ".join(choices))


def with_limits(
    kind: Any, limits: Mapping[Any, Meta], required: Mapping[type, Collection[str]], name: str = ""
) -> Any:
    """A copy of the dataclass `kind` with limits, which `values/` cannot state without msgspec.

    A key of `limits` is a type, or a field's name and a type. A field may be missing if it has a
    default or can be None, unless `required` lists it for its class.
    """
    if is_dataclass(kind):
        hints, members = get_type_hints(kind), []
        for field in inspect.type_info(kind).fields:  # type: ignore[attr-defined]
            default = field.default
            if field.name in required.get(kind, ()):  # type: ignore[arg-type]
                default = msgspec.NODEFAULT
            elif field.default_factory is not msgspec.NODEFAULT:
                default = msgspec.field(default_factory=field.default_factory)
            elif field.required and NoneType in get_args(hints[field.name]):
                default = None
            limited = with_limits(hints[field.name], limits, required, field.name)
            members.append((field.name, limited, default))
        return msgspec.defstruct("Limited", members, kw_only=True)
    base, arguments = get_origin(kind) or kind, get_args(kind)
    if arguments:
        inner = tuple(with_limits(argument, limits, required, name) for argument in arguments)
        kind = (Union if base is UnionType else base)[inner]
    limit = limits.get((name, base), limits.get(base))
    has_fixed_length = base is tuple and ... not in arguments
    return Annotated[kind, limit] if limit and not has_fixed_length else kind


def validate(value: object, name: str, kind: type[Value], limited: Any = None) -> Value:
    """Raises BadRow, calling the value `name`. `limited` is from `with_limits(kind, …)`."""
    try:
        checked = msgspec.convert(value, limited or kind)
    except msgspec.ValidationError as error:
        raise BadRow(_explain(str(error), value, limited or kind, name)) from None
    except UnicodeEncodeError:
        raise BadRow(f"a key, date or keyword in the {name} has a lone surrogate") from None
    return msgspec.convert(checked, kind, from_attributes=True)


def _explain(error: str, value: Any, kind: Any, path: str) -> str:
    """msgspec says only where the problem is. Add the value found there, and what was expected."""
    # Its message ends like "at `$.timings[0].case`", where "[...]" stands for a dictionary's key.
    location = re.search(r"`\$([\w.\[\]]*?)(\[\.\.\.\].*)?`\Z", error)
    inner, expected = _described(inspect.type_info(kind))
    for step in re.findall(r"\w+", location[1] if location else ""):
        if step.isdigit():
            value, path = value[int(step)], f"{path}[{step}]"
            child = getattr(inner, "item_type", None) or inner.item_types[int(step)]
        else:
            value, path = value[step], f"{path}.{step}"
            child = next(field.type for field in inner.fields if field.encode_name == step)
        inner, expected = _described(child)
    if missing := re.match(r"Object missing required field `(\w+)`", error):
        return f"{path} has no {missing[1]}"
    return f"{path} is {quote(value)}, not {expected}"


def _described(info: Any) -> tuple[Any, str]:
    """The type inside any `| None` and `Annotated`, and its description."""
    if isinstance(info, inspect.UnionType):
        info = info.types[0]
    if isinstance(info, inspect.Metadata) and info.extra_json_schema:
        return info.type, info.extra_json_schema["description"]
    if isinstance(info, inspect.EnumType):
        return info, " or ".join(member.value for member in info.cls)
    return info, _DESCRIPTIONS.get(type(info).__name__, "an object")
