import re
from dataclasses import fields, is_dataclass
from pathlib import Path

import mirror as package

PAGE = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")


def test_every_public_name_is_documented():
    names = [*package.__all__, *(name for name in vars(package.Mirror) if name[0] != "_")]
    for kind in filter(is_dataclass, (getattr(package, name) for name in package.__all__)):
        names += (field.name for field in fields(kind))
    assert [name for name in names if not re.search(rf"`{name}\b", PAGE)] == []


def test_the_example_runs(tmp_path, dataset, flat, monkeypatch, capsys):
    dataset(flat()).rename(tmp_path / "ours.jsonl")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], {})
    shown, audited = capsys.readouterr().out.splitlines()
    assert shown == "my-team-matmul-v2-1 reported []"
    assert audited.startswith("my-team-matmul-v2-1 unknown")
