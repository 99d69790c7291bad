"""The OpenAPI description, made from the routes, their parameters and their result types."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, get_type_hints

import msgspec
from starlette.routing import compile_path

from mirror.web.parameters import PARAMETERS, taken_by

_Json = dict[str, Any]


@dataclass(frozen=True)
class Problem:
    """An error, as in RFC 9457."""

    status: int
    title: str
    detail: str


def summary(answer: Callable[..., object]) -> str:
    return " ".join((inspect.getdoc(answer) or "").split())


def describe(answers: Mapping[str, Callable[..., object]]) -> _Json:
    """`answers` has the function that answers each path. Its docstring is the summary."""
    types = [get_type_hints(answer)["return"] for answer in answers.values()]
    (problem, *results), components = msgspec.json.schema_components(
        [Problem, *types], ref_template="#/components/schemas/{name}"
    )
    failure = _response("What was wrong.", "application/problem+json", problem)
    paths = {
        path: {
            "get": {
                "operationId": answer.__name__,
                "summary": summary(answer),
                "parameters": [
                    *map(_in_path, compile_path(path)[2]),
                    *map(_in_query, taken_by(answer)),
                ],
                "responses": {
                    "200": _response("The answer.", "application/json", result),
                    "default": failure,
                },
            }
        }
        for (path, answer), result in zip(answers.items(), results, strict=True)
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "mirror", "version": "1"},
        "paths": paths,
        "components": {"schemas": components},
    }


def _response(description: str, media_type: str, schema: _Json) -> _Json:
    return {"description": description, "content": {media_type: {"schema": schema}}}


def _in_path(name: str) -> _Json:
    return {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}


def _in_query(name: str) -> _Json:
    parameter = PARAMETERS[name]
    schema: _Json = {"type": "integer", "minimum": 0} if name == "start" else {"type": "string"}
    if parameter.choices:
        schema["enum"] = parameter.choices
    if parameter.is_repeated:
        schema = {"type": "array", "items": schema}
    return {"name": name, "in": "query", "description": parameter.meaning, "schema": schema}
