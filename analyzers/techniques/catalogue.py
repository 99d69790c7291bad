"""docs/catalogue.md, written from the rules and their examples."""

from collections.abc import Iterator

from mirror.analyzers.techniques import find_techniques
from mirror.analyzers.techniques.effects import EFFECTS
from mirror.analyzers.techniques.rules import RULES

_OPENING = """\
# Catalogue

Generated from the rules by `python -m mirror.analyzers.techniques.catalogue > docs/catalogue.md`.
[Techniques](techniques.md) says which code counts.

## Techniques

| Name | Meaning | For example |
|---|---|---|"""
_ENTRY = "def custom_kernel(data): "
_DYNAMIC = """\
| `dynamic` | The value of the named technique is known only at run time. | `min(1024, n)` |

## Effects on import

| Name | Meaning |
|---|---|"""


def catalogue() -> Iterator[str]:
    yield _OPENING
    for rule in RULES:
        example = next(example for example in rule.examples if example.values)
        found = find_techniques(example.file).techniques
        cited = next(technique.text for technique in found if technique.name == rule.name)
        yield f"| `{rule.name}` | {rule.description} | `{cited.removeprefix(_ENTRY)}` |"
    yield _DYNAMIC
    yield from (f"| `{effect.name}` | {effect.description} |" for effect in EFFECTS)


if __name__ == "__main__":
    print(*catalogue(), sep="\n")
