import random

from mirror.analyzers.techniques.flow.guards import ALWAYS, NEVER, Questions, any_of


def test_guards_behave_as_the_sets_that_they_stand_for():
    rng, questions, runs = random.Random(0), Questions(lambda: None), frozenset(range(64))
    guards = {runs: ALWAYS, frozenset(): NEVER}
    for bit in range(6):
        guards[frozenset(run for run in runs if run >> bit & 1)] = questions.ask()
    for _ in range(500):
        (one, first), (other, second) = rng.choices(list(guards.items()), k=2)
        assert first.meets(second) == bool(one & other)
        assert any_of([first, second]) is first | second
        for members, guard in (
            (one & other, first & second),
            (one | other, first | second),
            (runs - one, ~first),
        ):
            assert guards.setdefault(members, guard) is guard
    assert len(set(guards.values())) == len(guards) > 300
