"""A definition with its workloads, which is what a `Reference`'s source holds."""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import Any

from mirror.kernels.problems.cases import Case, case_value, describe_case
from mirror.kernels.problems.definitions.arithmetic import evaluate
from mirror.kernels.problems.definitions.definition import DTYPES, Definition, parse_definition
from mirror.kernels.problems.definitions.fields import Fields, InvalidRecord, parse_json, shown
from mirror.kernels.problems.definitions.workload import Workload, parse_workload

#: The parameter of a case that tells apart workloads with the same axes.
WORKLOAD = "workload"
#: The file in which the reference's sandbox finds a `Reference`'s source.
SOURCE_FILE = "definition.json"
# The order of these decides that of the arguments, so the canonical form keeps it.
_ORDERED = ("axes", "inputs", "outputs")
# Integers this wide are lengths and positions, for which most values are invalid.
_INDEX_DTYPES = ("int32", "int64")
# Offsets must rise, and a table's rows fit their lengths. A list of these may have any order.
_INDICES = re.compile(r"(?!.*sorted)(.*_)?(indices|ids)", re.IGNORECASE)


class Corpus(StrEnum):
    """Whose rules make the inputs and judge the answers."""

    FLASHINFER = "flashinfer-bench"
    SOL = "sol-execbench"


class Suite:
    def __init__(self, source: bytes) -> None:
        """`source` is from `suite_source`, or a definition alone. Raises InvalidRecord."""
        whole = Fields(parse_json(source))
        record, records = (
            whole.get("definition", dict, whole.values),
            whole.get("workloads", list, []),
        )
        self.definition = parse_definition(record)
        self.corpus = Corpus(whole.choice("corpus", list(Corpus), corpus_of(record, records)))
        workloads = [parse_workload(one, self.definition) for one in records]
        cases = _cases(workloads)
        self._workloads = dict(zip(map(describe_case, cases), workloads, strict=True))
        #: One for each workload, in their order.
        self.cases = tuple(cases)

    def workload(self, case: Case) -> Workload:
        """The one with this case, or else one that is made for it. Raises InvalidRecord."""
        if known := self._workloads.get(describe_case(case)):
            return known
        definition = self.definition
        scalars = [name for name, argument in definition.inputs.items() if argument.shape is None]
        if WORKLOAD in case and WORKLOAD not in definition.variables:
            raise InvalidRecord("no workload has that name with those axes")
        if strangers := case.keys() - {*definition.variables, *scalars}:
            raise InvalidRecord(
                f"{min(strangers)} is not among the definition's variable axes and scalars "
                f"({', '.join([*definition.variables, *scalars]) or 'it has none'})"
            )
        given = Fields(dict(case))
        axes = {name: given.amount(name, int) for name in definition.variables}
        values = {name: _scalar(definition, name, case[name]) for name in scalars if name in case}
        if same := next((one for one in self._workloads.values() if one.axes == axes), None):
            return replace(same, scalars={**same.scalars, **values})
        return self._made_for(axes, values)

    def case_of(self, workload: Workload) -> Case | None:
        """None if it is not one of these workloads."""
        known = zip(self.cases, self._workloads.values(), strict=True)
        return next((case for case, one in known if one == workload), None)

    def size(self, case: Case) -> int:
        """The bytes of its inputs and outputs."""
        axes = self.definition.all_axes(self.workload(case).axes)
        arguments = (*self.definition.inputs.values(), *self.definition.outputs.values())
        return sum(math.prod(one.sides(axes)) * DTYPES[one.dtype][1] for one in arguments)

    def reorderable(self, case: Case) -> list[str]:
        """Its inputs from files whose rows may be put in another order."""
        workload, inputs = self.workload(case), self.definition.inputs
        axes = self.definition.all_axes(workload.axes)
        return [
            name
            for name in workload.stored
            if (sides := inputs[name].sides(axes)) and sides[0] > 1
            if "float" in inputs[name].dtype or (len(sides) == 1 and _INDICES.fullmatch(name))
        ]

    def _made_for(self, axes: Mapping[str, int], scalars: Mapping[str, float]) -> Workload:
        """It is like the first workload. A wrong guess at an input could fail a right solution."""
        definition = self.definition
        every_axis = definition.all_axes(axes)
        for constraint in definition.constraints:
            if evaluate(constraint, every_axis) is False:
                raise InvalidRecord(f"it breaks the constraint {shown(constraint)}")
        if model := next(iter(self._workloads.values()), None):
            if model.stored:
                raise InvalidRecord(
                    f"{min(model.stored)} comes from a file, and no workload has these axes"
                )
            return replace(model, axes=axes, scalars={**model.scalars, **scalars})
        if definition.custom_inputs:
            return Workload("", axes, scalars, custom=frozenset(definition.inputs.keys() - scalars))
        for name, argument in definition.inputs.items():
            if argument.shape is None and name not in scalars:
                raise InvalidRecord(f"no workload gives the scalar {name}, so add {name}=VALUE")
            if argument.shape is not None and argument.dtype in _INDEX_DTYPES:
                raise InvalidRecord(
                    f"{name} may hold indices, and no workload says where its values come from"
                )
        return Workload("", axes, scalars)


def suite_source(definition: Mapping[str, Any], workloads: Sequence[Any], corpus: Corpus) -> bytes:
    """The same for the same records, however their files were laid out."""
    record = {
        name: {key: _sorted(part) for key, part in value.items()}
        if name in _ORDERED
        else _sorted(value)
        for name, value in sorted(definition.items())
    }
    whole = {"definition": record, "workloads": _sorted(list(workloads)), "corpus": corpus}
    return json.dumps(whole, separators=(",", ":")).encode()


def corpus_of(definition: Mapping[str, Any], workloads: Sequence[Any]) -> Corpus:
    """By the fields that only one of them has. The definition must be valid."""
    is_sol = (
        not definition.get("op_type")
        or not definition.keys().isdisjoint(("hf_id", "custom_inputs_entrypoint"))
        or any(axis["type"] == "expr" for axis in definition["axes"].values())
        or any(isinstance(workload, dict) and "tolerance" in workload for workload in workloads)
    )
    return Corpus.SOL if is_sol else Corpus.FLASHINFER


def _cases(workloads: Sequence[Workload]) -> list[Case]:
    counts = Counter(describe_case(workload.axes) for workload in workloads)
    names = [re.sub(r"[^A-Za-z0-9]", "", workload.uuid)[:8] for workload in workloads]
    repeats = Counter(names)
    return [
        workload.axes
        if workload.axes and counts[describe_case(workload.axes)] == 1
        else {
            **workload.axes,
            WORKLOAD: case_value(name if name and repeats[name] == 1 else f"#{place}"),
        }
        for place, (workload, name) in enumerate(zip(workloads, names, strict=True), start=1)
    ]


def _scalar(definition: Definition, name: str, value: object) -> float:
    dtype, text = definition.inputs[name].dtype, str(value).lower()
    try:
        if dtype == "bool":
            return {"true": True, "1": True, "false": False, "0": False}[text]
        return float(text) if "float" in dtype else int(text)
    except (KeyError, ValueError):
        raise InvalidRecord(f"{name} is {shown(value)}, which is no {dtype}") from None


def _sorted(value: Any) -> Any:
    return json.loads(json.dumps(value, sort_keys=True))
