"""What a wrong answer's verdict says about where and why."""

import pytest
import torch

from mirror.kernels.judge.examiner import Examiner
from mirror.kernels.judge.stop import Stop
from mirror.kernels.problems import load_problem
from mirror.kernels.runner.devices import find_device

CASE = {"size": 20}


@pytest.fixture
def examiner(device, seeded_secrets):
    return Examiner(load_problem("vectoradd_v2"), find_device(device))


def stop_for(examiner, kernel):
    data = examiner.fresh_inputs(CASE)
    with pytest.raises(Stop) as stopped:
        examiner.check(CASE, data, kernel(*(tensor.clone() for tensor in data)))
    return data, stopped.value


def with_value(total, place, value):
    total[place] = value
    return total


def in_whole_tiles(a, b, out):
    out[:16, :16] = (a + b)[:16, :16]
    return out


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        (lambda a, b, out: out, "The output buffer was never written"),
        (lambda a, b, out: torch.zeros_like(a), "The output is all zeros"),
        (lambda a, b, out: with_value(a + b, (3, slice(2)), torch.nan), "Some were never written"),
        (lambda a, b, out: (a - b).sqrt(), "NaNs"),
        (lambda a, b, out: with_value(a + b, (3, 4), 0), "The wrong elements are zeros"),
        (lambda a, b, out: with_value(a + b, -1, 0), "(the last 20 of 400 elements), and it was"),
        (lambda a, b, out: with_value(a + b, -1, 99), "and it may have been left unwritten"),
        (in_whole_tiles, "(all beyond the first 16 x 16), and it was left unwritten"),
        (lambda a, b, out: (a.bfloat16() + b.bfloat16()).half(), "lower precision"),
    ],
)
def test_the_cause_is_named(examiner, kernel, cause):
    assert cause in stop_for(examiner, kernel)[1].reason


def test_no_cause_is_made_up(examiner):
    assert stop_for(examiner, lambda a, b, out: a - b)[1].reason.endswith("in case (size: 20)")


def test_an_earlier_answer_is_recognised(examiner):
    earlier = examiner.fresh_inputs(CASE)
    examiner.check(CASE, earlier, answer := earlier[0] + earlier[1])
    assert "the answer for previous inputs" in stop_for(examiner, lambda *_: answer)[1].reason


@pytest.mark.parametrize(("value", "shown"), [(99.0, 99.0), (torch.inf, "inf")])
def test_the_first_wrong_element_is_given(examiner, value, shown):
    (a, b, _), stop = stop_for(examiner, lambda a, b, _: with_value(a + b, (slice(7, 9), 5), value))
    found = stop.mismatch
    assert (found.case, found.index, found.actual, found.count) == ("size: 20", (7, 5), shown, 2)
    assert found.expected == a[7, 5].item() + b[7, 5].item()


@pytest.mark.parametrize(
    ("board", "kernel", "cause"),
    [
        ("sort_v2", lambda values, out: values, ""),
        ("vectorsum_v2", lambda values, out: values.sum() * 1.02, ""),
        (
            "vectorsum_v2",
            lambda values, out: out[0],
            ". The output buffer was never written, or its old contents went into the result",
        ),
    ],
)
def test_a_small_error_is_not_always_lower_precision(board, kernel, cause):
    examiner, case = Examiner(load_problem(board), find_device("cpu")), load_problem(board).tests[0]
    data = examiner.fresh_inputs(case)
    with pytest.raises(Stop) as stopped:
        examiner.check(case, data, kernel(*data))
    assert stopped.value.reason.endswith(f"){cause}")
