"""docs/catalogue.md, written from the rules and their examples."""

from collections.abc import Iterator

from mirror.analyzers.techniques import find_techniques
from mirror.analyzers.techniques.effects import EFFECTS
from mirror.analyzers.techniques.rules import RULES

_OPENING = """\
# Catalogue

Written from the rules by `python -m mirror.analyzers.techniques.catalogue > docs/catalogue.md`.
[Techniques](techniques.md) says which code counts.

## Techniques

| Name | Meaning | For example |
|---|---|---|"""
_ENTRY = "def custom_kernel(data): "
_DYNAMIC = """\
| `dynamic` | The technique that it names has a value that only a run knows. | `min(1024, n)` |

## Effects on import

| Name | Meaning |
|---|---|"""


def catalogue() -> Iterator[str]:
    yield _OPENING
    for rule in RULES:
        example = next(each for each in rule.examples if each.values)
        found = find_techniques(example.file).techniques
        cited = next(each.text for each in found if each.name == rule.name)
        yield f"| `{rule.name}` | {rule.description} | `{cited.removeprefix(_ENTRY)}` |"
    yield _DYNAMIC
    yield from (f"| `{effect.name}` | {effect.description} |" for effect in EFFECTS)


if __name__ == "__main__":
    print(*catalogue(), sep="\n")
