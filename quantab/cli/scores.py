"""What a run's reports say when they are read side by side."""

from dataclasses import dataclass

from quantab.evaluation._report import Report
from quantab.evaluation._run import AnyReplay

# By less than this, a model of pure noise may outrank the class rates.
AUC_MARGIN, PRECISION_MARGIN = 0.02, 1.25


@dataclass(frozen=True)
class Odds:
    """The scores of some probabilities."""

    log_loss: float | None
    auc: float | None
    average_precision: dict[str, float | None]


@dataclass(frozen=True)
class Scores:
    """A model's, and those of the class rates so far on the same rows."""

    report: Report
    odds: Odds
    rates: Odds

    @classmethod
    def of(cls, replay: AnyReplay) -> "Scores":
        card = replay.scorecard
        odds, rates = (Odds(*part.measures()) if part else Odds(None, None, {}) for part in (card.model, card.rates))
        return cls(replay.report(), odds, rates)

    @property
    def rarest(self) -> str | None:
        """Of equally rare classes the last, which of 0 and 1 is the one that is looked for."""
        rows = self.report._true
        return min(sorted(rows, reverse=True), key=rows.__getitem__, default=None)

    @property
    def rarity(self) -> float:
        """The rarest class's share of the scored rows, which is the average precision of chance."""
        return self.report._true[self.rarest] / max(1, self.report.scored)

    @property
    def wins_on_accuracy(self) -> bool:
        return (self.report.accuracy or 0) > max(score or 0 for score in self.report.baselines.values())

    @property
    def wins_on_probabilities(self) -> bool:
        own, rates = (odds.average_precision.get(self.rarest or "") or 0 for odds in (self.odds, self.rates))
        return (
            round(self.odds.log_loss or 0, 4) < round(self.rates.log_loss or 0, 4)
            or (self.odds.auc or 0) > max(self.rates.auc or 0, 0.5) + AUC_MARGIN
            or own > PRECISION_MARGIN * max(rates, self.rarity)
        )


def best_of(scores: dict[str, Scores]) -> str | None:
    """By log loss as a share of the class rates', since two models may have been scored on different rows."""
    shares = {
        name: s.odds.log_loss / s.rates.log_loss for name, s in scores.items() if s.odds.log_loss and s.rates.log_loss
    }
    return min(shares, key=shares.__getitem__, default=None)
