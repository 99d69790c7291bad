from hypothesis import given
from hypothesis import strategies as st

from mirror.values.runs import CaseTiming
from mirror.web.plots import months_plot, samples_plot

TIMES = st.floats(min_value=0, exclude_min=True, allow_infinity=False)


def test_the_record_never_rises_and_empty_months_keep_their_room():
    plot = months_plot([("2026-03", 0.002), ("2025-11", 0.003), ("2025-12", 0.001)])
    assert [dot.x for dot in plot.dots] == [4, 27, 96]
    assert plot.steps[2].y == plot.steps[1].y > plot.steps[0].y
    assert ["hollow" in dot.style for dot in plot.dots] == [False, False, True]
    assert [label.label for label in plot.labels][1:3] == ["2025-12", "2026-01"]


def test_thinning_keeps_the_outliers():
    samples = [0.001] * 10_000
    samples[4321] = 0.002
    plot = samples_plot(CaseTiming("", 0.001, tuple(samples)), None)
    assert len(plot.dots) <= 300
    assert "Call 4322: 2,000.0 µs" in [dot.label for dot in plot.dots]


@given(st.lists(TIMES, min_size=1, max_size=9))
def test_any_reported_times_stay_inside_the_plot(times):
    plot = months_plot([(f"2026-0{month}", time) for month, time in enumerate(times, 1)])
    assert all(0 <= mark.x <= 100 and 0 <= mark.y <= 100 for mark in (*plot.dots, *plot.ticks))
    assert len(plot.ticks) < 10
