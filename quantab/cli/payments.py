"""The second half of `quantab demo`: made-up payments, of which only the frauds are ever reported."""

import numpy as np

from quantab._parts.inputs.arrays import EMPTY, Coded
from quantab.cli import models
from quantab.cli.lateness import Lateness
from quantab.cli.output.tables import print_scores
from quantab.cli.playback import Playback
from quantab.cli.reading.events import FileEvents
from quantab.cli.reading.names import Wanted
from quantab.cli.scores import Scores, best_of
from quantab.cli.terms import Terms

ROWS = 30_000
DAYS = 60
DAY = 86_400
TTL_DAYS = 7
TERMINALS = 200
COUNTRIES = {"NO": 0.6, "SE": 0.25, "DE": 0.1, "XX": 0.05}
FEATURES, CATEGORIES = ["amount"], ["terminal", "country"]
STORY = """
A made-up bank takes {rows:,} payments in {days} days. {frauds:.1%} are frauds.

  categories   a payment has an amount, one of {terminals} terminals and a country
  drift        thieves use a few terminals, and move to others every 20 days
  silence      only frauds are reported, days later; no news in {ttl} days is good news"""
MORAL = """
Calling every payment good is nearly always right, so accuracy says little here.
Only events sees the terminals, and it learns from each report as it comes."""


def show() -> None:
    payments = _payments()
    terms = Terms(Lateness("label_times"), live=True, ttl=TTL_DAYS * DAY, default_label="ok")
    subjects = models.build(["auto", "events"], Wanted(FEATURES, categories=CATEGORIES))
    replays = {name: terms.replay(model) for name, model in subjects.items()}
    Playback(replays, FEATURES, CATEGORIES).play(payments)
    scores = {name: Scores.of(replay) for name, replay in replays.items()}
    frauds = np.mean(payments.labels.codes != EMPTY)
    print(STORY.format(rows=ROWS, days=DAYS, frauds=frauds, terminals=TERMINALS, ttl=TTL_DAYS))
    print_scores(scores, best_of(scores))
    print(MORAL)


def _payments() -> FileEvents:
    random = np.random.default_rng(0)
    days = np.sort(random.uniform(0, DAYS, ROWS))
    amounts = random.lognormal(3.5, 1, ROWS).round(2)
    terminals = random.integers(TERMINALS, size=ROWS, dtype=np.int32)
    countries = random.choice(len(COUNTRIES), ROWS, p=list(COUNTRIES.values())).astype(np.int32)
    stolen = terminals // 5 == days // 20
    log_odds = -6 + 5 * stolen + 2.5 * (countries == list(COUNTRIES).index("XX")) + 0.7 * (np.log(amounts) - 3.5)
    is_fraud = random.logistic(size=ROWS) < log_odds
    reported = days + np.minimum(random.exponential(1.5, ROWS), TTL_DAYS - 1)
    return FileEvents(
        range(ROWS),
        range(ROWS),
        amounts[:, None],
        Coded(np.where(is_fraud, 0, EMPTY).astype(np.int32), ["fraud"]),
        times=(days * DAY * 1e9).astype(np.int64),
        label_times=(reported * DAY * 1e9).astype(np.int64),
        categories=(Coded(terminals, [f"T{number}" for number in range(TERMINALS)]), Coded(countries, list(COUNTRIES))),
    )
