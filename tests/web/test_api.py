"""The JSON routes, over HTTP."""

import json
import re
from collections import Counter
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import urlopen

import jsonschema
import pytest
from web.rows import AFTER_GONE, GONE, REPRODUCED, ROWS, SECRET, SLOW

from mirror import Mirror
from mirror.web.app import create_app


@pytest.fixture
def get(site):
    def fetch(path):
        try:
            with urlopen(site + path) as reply:
                return reply.status, json.load(reply)
        except HTTPError as error:
            with error:
                return error.code, json.load(error)

    return fetch


@pytest.fixture
def walk(get):
    def items(path):
        while path:
            _, page = get(path)
            yield from page["items"]
            path = page["next"]

    return items


def test_replies_fit_kernelindexs_schema(get, shared_data):
    schema = json.loads((shared_data / "kernelindex-implementation.schema.json").read_text())
    numbers = [row["submission_id"] for row in ROWS if row["submission_id"] < 20]
    for number in numbers:
        for query in ("", "?include=source"):
            status, reply = get(f"/api/v1/implementations/{number}{query}")
            assert status == 200
            jsonschema.validate(reply, schema)


def test_the_source_comes_when_asked_with_its_credit_and_its_changes(get):
    path = f"/api/v1/implementations/{REPRODUCED}"
    assert "content" not in get(path)[1]["sourceCode"]
    code = get(f"{path}?include=source")[1]["sourceCode"]
    assert code["content"] == ROWS[1]["code"]
    assert "GPU Mode" in code["attribution"]["text"]
    assert code["diff"]["previousSlug"] == SLOW


def test_our_level_stands_beside_the_nearest_lower_one(get):
    _, reply = get(f"/api/v1/implementations/{REPRODUCED}")
    [result] = reply["bestResults"]
    for place in (reply["trust"], result):
        assert (place["evidence"], place["mirrorEvidence"]) == ("reproducible", "reproduced")
    assert (result["primary"]["value"], result["rank"], result["cohortSize"]) == (250_000, 2, 4)
    assert (reply["license"]["declared"], reply["license"]["concluded"]) == (None, "Apache-2.0")


def test_a_reply_imports_as_the_same_submission_but_only_reported(get, tmp_path):
    _, reply = get(f"/api/v1/implementations/{REPRODUCED}?include=source")
    (tmp_path / "reply.json").write_text(json.dumps(reply))
    with Mirror(tmp_path / "store") as mirror:
        assert mirror.import_files(tmp_path / "reply.json", analyze=False).digests_confirmed == 1
        assert mirror.show(REPRODUCED).evidence == "reported"


def test_lists_are_paged(get, walk):
    listed = [row["id"] for row in walk("/api/v1/implementations")]
    assert len(listed) == len(set(listed)) == len(ROWS)
    [ranking] = walk("/api/v1/rankings?board=crowded")
    ranks = [row["rank"] for row in walk(f"/api/v1/rankings/{ranking['cohort']}?best=1")]
    assert ranks == list(range(1, 61))
    assert [row["id"] for row in walk("/api/v1/implementations?evidence=reproduced")] == [
        REPRODUCED
    ]
    assert next(walk("/api/v1/boards")) == {
        "board": "crowded",
        "submissions": 60,
        "with_source": 60,
    }


def test_a_misspelt_board_is_said(get):
    assert "The nearest: matmul_v2" in get("/api/v1/rankings?board=matmul")[1]["notes"][0]


def test_a_taken_down_source_is_gone(get):
    assert get(f"/api/v1/implementations/{GONE}?include=source")[0] == 410
    assert SECRET not in str(get(f"/api/v1/implementations/{AFTER_GONE}?include=source"))


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("implementations/nothing", 404),
        ("implementations/1?include=all", 400),
        ("implementations?technique=tilek", 400),
        ("implementations?policy=pyproject.toml", 400),
        ("implementations?start=-1", 400),
        pytest.param("rankings/" + "9" * 5000, 404, id="huge-cohort"),
        ("rankings/1", 404),
        ("rankings/abc", 404),
        ("nothing", 404),
    ],
)
def test_failures_are_json_too(get, path, status):
    answered, problem = get(f"/api/v1/{path}")
    assert answered == problem["status"] == status and problem["detail"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [("license_status=concluded", "no parameter 'license_status'"), ("gpu=H100&gpu=L4", "one")],
)
def test_no_filter_is_silently_ignored(get, query, cause):
    status, problem = get(f"/api/v1/implementations?{query}")
    assert status == 400 and cause in problem["detail"]


def test_the_audit_and_the_totals_agree_with_the_rows(get, walk, site_home):
    _, audit = get("/api/v1/audit")
    with Mirror(site_home) as mirror:
        statuses = Counter(one.license.status for one in mirror.audit_licenses())
    assert Counter(audit["licenses"]) == statuses and (audit["pending"], audit["notes"]) == (0, [])
    assert sum(audit["evidence"].values()) == len(ROWS) and audit["evidence"]["reproduced"] == 1
    for query in ("", "license=unknown", "evidence=reported", "disputed=0&board=matmul_v2"):
        path = f"/api/v1/implementations?{query}"
        assert get(f"{path}&start=1")[1]["total"] == len(list(walk(path)))
    assert get("/api/v1/audit?board=matmul_v2")[0] == 400


def test_every_route_names_a_parameter_that_it_does_not_take(site, site_home):
    paths = [route.path for route in create_app(site_home).routes if route.path != "/static"]
    for path in paths:
        with pytest.raises(HTTPError) as refusal:
            urlopen(f"{site}{re.sub('{.*?}', '1', path)}?borad=trimul")
        with refusal.value as reply:
            assert reply.status == 400 and b"borad" in reply.read(), path
    with urlopen(f"{site}/implementations/1?utm_source=chat&_=1") as reply:
        assert reply.status == 200


def test_rankings_are_filtered_by_gpu(get):
    _, found = get("/api/v1/rankings?board=matmul_v2&gpu=H100")
    assert ([one["gpu"] for one in found["items"]], found["total"]) == (["NVIDIA H100"], 1)
    assert "No claim names a GPU" in get("/api/v1/rankings?gpu=H1000")[1]["notes"][0]
    assert get(f"/api/v1/rankings/{found['items'][0]['cohort']}?sort=date")[0] == 400


def test_the_description_has_every_route_and_fits_its_reply(get, walk, site_home):
    _, index = get("/api/v1")
    _, described = get(index["openapi"])
    served = [route.path for route in create_app(site_home).routes if "/api/" in route.path]
    assert served == list(described["paths"]) == [route["path"] for route in index["routes"]]
    cohort = next(walk("/api/v1/rankings?board=matmul_v2"))["cohort"]
    for path, methods in described["paths"].items():
        address = path.format(reference=REPRODUCED, cohort=cohort)
        schema = methods["get"]["responses"]["200"]["content"]["application/json"]["schema"]
        status, reply = get(address)
        assert status == 200 and methods["get"]["summary"]
        jsonschema.validate(reply, schema | {"components": described["components"]})
        for parameter in methods["get"]["parameters"]:
            choices = parameter["schema"].get("items", parameter["schema"]).get("enum", ())
            for value in choices if "cohort" not in path else ():
                assert get(f"{address}?{parameter['name']}={quote(value)}")[0] == 200
