"""The results that docs/accuracy.md reports still hold."""

import pytest
from reproduce import recurring
from reproduce.streams import read_numeric

from quantab import AntiBayes, ConceptPool


def test_a_second_visit_costs_far_fewer_errors_than_the_first_and_than_forgetting():
    first, second = recurring.errors_by_visit(lambda: ConceptPool(AntiBayes()))
    assert second < first / 5
    for rate in (0.05, 0.2, 0.5):
        assert second < recurring.errors_by_visit(lambda rate=rate: AntiBayes(rate=rate))[1] / 2


@pytest.mark.parametrize("assign", ["heuristic", "bayesian", "ccp"])
def test_weighted_beats_active_on_the_hyperplane(assign):
    active, weighted = (recurring.on_hyperplane(assign, select, seeds=2).accuracy for select in ("active", "weighted"))
    assert weighted > active + 0.02


@pytest.mark.parametrize("name", ["elist", "spam500_rebuilt"])
def test_the_published_tables_are_matched(data, name):
    X, y = read_numeric(data, name)
    for (assign, select), published in recurring.SLIDES[name].items():
        found = recurring.as_in_the_slides(name, X, y, assign, select)
        assert found.accuracy == pytest.approx(published.accuracy, abs=0.035 if assign == "bayesian" else 0.02)


@pytest.mark.parametrize(("name", "least"), [("elist", 0.85), ("spam500_rebuilt", 0.915), ("usenet1", 0.77)])
def test_the_defaults_beat_the_slides(data, name, least):
    assert recurring.score(ConceptPool(), *read_numeric(data, name)).accuracy >= least
