"""The type names that submissions import. They only ever annotate."""

from typing import Any, TypeVar

input_t = TypeVar("input_t")
output_t = TypeVar("output_t")
TestSpec = dict[str, Any]
