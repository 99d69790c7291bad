import csv
import io
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mirror import MirrorError, Policy
from mirror.analyzers.licenses import find_statements, reconcile
from mirror.analyzers.licenses.expressions import normalise
from mirror.compliance.choice import choose
from mirror.compliance.decision import decide
from mirror.compliance.dossier import Dossier
from mirror.results import ProvenanceAudit
from mirror.values.licenses import KERNELBOT_TERMS
from mirror.values.provenance import Origin, OriginKind
from mirror.values.submissions import Content, Submission

PERMISSIVE = Policy.load("permissive")
RELYING = Policy(
    allow=("MIT",),
    use=("train",),
    accept_dataset_terms=(KERNELBOT_TERMS,),
    rely_on_dataset_terms=True,
)


def tag(expression):
    return f"# SPDX-License-Identifier: {expression}\nx = 1\n"


def verdict(code, policy=PERMISSIVE, declared=None, terms=None, origins=(), problem=None):
    submission = Submission("a-b-1", "a", "b", 1, terms, source=Content.of(code.encode()))
    license = reconcile(declared, find_statements(code.encode()), terms)
    provenance = ProvenanceAudit(submission.id, origins, problem=problem)
    return decide(policy, Dossier(submission, license, provenance))


@pytest.mark.parametrize(
    ("expression", "decision", "effective"),
    [
        ("MIT", "allowed", "MIT"),
        ("MIT AND GPL-3.0-only", "denied", "NOASSERTION"),
        ("GPL-3.0-only OR BSD-3-Clause", "allowed", "BSD-3-Clause"),
        ("Apache-2.0 OR MIT", "allowed", "MIT"),
        ("ISC AND (GPL-2.0+ OR Apache-2.0)", "allowed", "Apache-2.0 AND ISC"),
        ("GPL-2.0-only AND MIT OR Zlib", "allowed", "Zlib"),
        ("GPL-2.0-only AND (MIT OR Zlib)", "denied", "NOASSERTION"),
        ("Apache-2.0 WITH Swift-exception", "allowed", "Apache-2.0 WITH Swift-exception"),
        ("GPL-2.0-only WITH Classpath-exception-2.0", "denied", "NOASSERTION"),
        ("GPL-3.0-only OR BSD-4-Clause", "review", "NOASSERTION"),
        ("CC-BY-NC-4.0", "denied", "NOASSERTION"),
        ("LicenseRef-NvidiaProprietary", "denied", "NOASSERTION"),
        ("LicenseRef-Example", "review", "NOASSERTION"),
        ("LicenseRef-Ours OR MIT", "allowed", "MIT"),
    ],
)
def test_expressions_under_the_permissive_policy(expression, decision, effective):
    found = verdict(tag(expression))
    assert (found.decision, found.effective) == (decision, effective)


@pytest.mark.parametrize(
    ("allow", "deny", "expression", "decision"),
    [
        (["*"], ["GPL-*"], "MPL-2.0", "allowed"),
        (["*"], ["GPL-*"], "GPL-3.0-only", "denied"),
        (["*"], [], "LicenseRef-Ours", "review"),
        (["licenseref-ours"], ["LicenseRef-*"], "LicenseRef-Ours", "allowed"),
        (["MIT"], ["LicenseRef-*"], "LicenseRef-Theirs", "denied"),
        (["GPL-2.0+"], ["GPL-*"], "GPL-2.0-or-later", "allowed"),
        (["GPL-2.0 WITH Bison-exception-2.2"], ["GPL-2.0"], "GPL-2.0-only", "denied"),
        (
            ["GPL-2.0 WITH GCC-exception-2.0"],
            ["GPL-*"],
            "GPL-2.0 WITH GCC-exception-2.0",
            "allowed",
        ),
        (["MIT"], ["MIT WITH LLVM-exception"], "MIT WITH LLVM-exception", "denied"),
    ],
)
def test_names_beat_patterns(allow, deny, expression, decision):
    assert verdict(tag(expression), Policy(allow=allow, deny=deny)).decision == decision


EXPRESSIONS = st.recursive(
    st.sampled_from(["MIT", "ISC", "GPL-3.0-only", "NTP"]),
    lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from(["AND", "OR"]), inner),
    max_leaves=8,
)


@given(EXPRESSIONS)
def test_the_choice_agrees_with_boolean_logic(expression):
    def holds(licenses):
        python = re.sub(r"[\w.-]{3,}(?<!AND)", lambda m: str(m[0] in licenses), expression)
        return eval(python.replace("AND", "and").replace("OR", "or"))

    choice = choose(PERMISSIVE, normalise(expression))
    assert holds(choice.licenses)
    assert (choice.decision == "allowed") == holds({"MIT", "ISC"})
    assert (choice.decision != "denied") == holds({"MIT", "ISC", "NTP"})


def test_no_grant_is_never_allowed_by_a_permissive_dataset():
    found = verdict("x = 1\n", terms="MIT")
    assert (found.decision, found.reasons) == ("review", ("GRANT_UNKNOWN",))


@pytest.mark.parametrize(
    ("terms", "use", "accepted", "reason"),
    [
        (KERNELBOT_TERMS, "ship", [], "LICENSE_ALLOWED"),
        (KERNELBOT_TERMS, "train", [], "TRAINING_TERMS_NOT_ACCEPTED"),
        (KERNELBOT_TERMS, "train", [KERNELBOT_TERMS.lower()], "LICENSE_ALLOWED"),
        ("cc-by-nc-4.0", "ship", [], "DATASET_TERMS_DENIED"),
        ("Research use only", "ship", [], "DATASET_TERMS_NOT_ACCEPTED"),
        ("Research use only", "ship", ["Research use only"], "LICENSE_ALLOWED"),
        (None, "train", [], "LICENSE_ALLOWED"),
    ],
)
def test_the_datasets_terms_bind_an_mit_file_too(terms, use, accepted, reason):
    policy = Policy(allow=["MIT"], deny=["CC-BY-NC-*"], use=use, accept_dataset_terms=accepted)
    found = verdict(tag("MIT"), policy, terms=terms)
    assert found.reasons[0] == reason
    is_bound = terms == KERNELBOT_TERMS and use == "train"
    assert any("Attachment A" in duty for duty in found.duties) == is_bound


def test_relying_on_the_dataset_covers_only_silent_sources_of_ones_own():
    def decision(code, terms=KERNELBOT_TERMS, **facts):
        return verdict(code, RELYING, terms=terms, **facts).decision

    copied = Origin(OriginKind.DERIVED, "a-b-0", ((1, 1),), ((1, 1),), same_author=False)
    assert decision("x = 1\n") == "allowed"
    assert decision("x = 1\n", terms=None) == "review"
    assert decision("# Copyright 2026 Example Org\nx = 1\n") == "review"
    assert decision("x = 1\n", origins=(copied,)) == "review"
    assert decision("x = 1\n", problem="not indexed") == "review"


def test_a_denied_part_names_its_lines():
    code = (
        'x = 1\nCUDA = """\n// SPDX-License-Identifier: GPL-3.0-only\n__global__ void k() {}\n"""'
    )
    found = verdict(code)
    assert found.decision == "denied"
    assert found.explanation.startswith("The part at line 3 is under GPL-3.0-only")


def test_a_conflict_is_denied_only_if_both_sides_are():
    assert verdict(tag("MIT"), declared="GPL-3.0-only").decision == "review"
    assert verdict(tag("GPL-2.0-only"), declared="GPL-3.0-only").decision == "denied"


def test_a_policy_may_demand_a_grant_in_the_file():
    strict = Policy(allow=["MIT"], require_file_grant=True)
    assert verdict("x = 1\n", declared="MIT").decision == "allowed"
    assert verdict("x = 1\n", strict, declared="MIT").reasons[0] == "NO_FILE_GRANT"
    assert verdict(tag("MIT"), strict, declared="MIT").decision == "allowed"


def test_the_manuals_policy_loads_as_windows_saves_it(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "compliance.md").read_text(encoding="utf-8")
    example = re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1]
    (tmp_path / "policy.toml").write_text(example, encoding="utf-8-sig", newline="\r\n")
    policy = Policy.load(tmp_path / "policy.toml")
    assert verdict(tag("MIT"), policy, terms=KERNELBOT_TERMS).decision == "allowed"
    assert policy.use == ("ship", "train")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b'allow = ["MIT"]\ndeny = [GPL]', "line 2"),
        (b'allow = ["MIT"]\ndney = []', "'dney' is no setting"),
        (b'deny = ["MIT"]', "no allow list"),
        (b'allow = ["Apache2.0"]', "Did you mean 'Apache-2.0'"),
        (b'allow = []\ndeny = ["GPL"]', "write 'GPL-*'"),
        (b'allow = []\ndeny = ["GLP-*"]', "matches no licence"),
        (b'allow = ["MIT OR ISC"]', "several licences"),
        (b'allow = ["MIT"]\ndeny = ["mit"]', "in both"),
        (b"allow = [1]", "list of quoted names"),
        (b'allow = []\nuse = "sell"', "use is 'sell'"),
        (b'allow = []\nrequire_file_grant = "false"', "true or false"),
        ('allow = ["MIT"]'.encode("utf-16"), "not UTF-8"),
        pytest.param(b"allow = " + b"[" * 5000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_policy_is_explained(tmp_path, content, said):
    path = tmp_path / "policy.toml"
    path.write_bytes(content)
    with pytest.raises(MirrorError, match=f"{path}: .*{re.escape(said)}"):
        Policy.load(path)


def test_the_command_exits_1_unless_all_are_allowed(cli, load, flat):
    load(flat(1, code=tag("MIT")), flat(2, code=tag("MIT AND GPL-3.0-only")), flat(3))
    audit = ("audit", "--license", "--policy", "permissive")
    assert [cli(*audit, number).exit_code for number in (1, 2, 3)] == [0, 1, 1]
    assert cli(*audit, 1, "--use", "train").exit_code == 1
    assert cli(*audit, 3, "--format", "spdx-json").exit_code == 1
    summary = [line.split()[:2] for line in cli(*audit).stdout.splitlines()[1:4]]
    assert summary == [["denied", "1"], ["review", "1"], ["allowed", "1"]]
    listed = json.loads(cli(*audit, "--format", "json").stdout)
    rows = csv.DictReader(io.StringIO(cli(*audit, "--format", "csv").stdout))
    decisions = [row["policy_decision"] for row in rows]
    assert decisions == [row["policy"]["decision"] for row in listed]
    assert decisions == ["allowed", "denied", "review"]
    missing = cli("audit", "--license", "--policy", "permisive", "--format", "json")
    assert (missing.exit_code, missing.stdout) == (2, "")
