"""Which of the weights that were scored on dev are kept."""

import math
from collections.abc import Sequence

Score = dict[str, float]

NOT_FINITE = 1e9  # as a dev loss, because JSON has no infinity


def newest_wins(scores: Sequence[Score], best: Score, words: int) -> bool:
    """Whether the last of `scores`, on a dev of so many words, takes the place of `best`.

    A few errors more are chance, so the loss then decides. Only the starting weights must be
    beaten in errors, as keeping them is the safe choice.
    """
    newest = scores[-1]
    if _rank(newest) <= _rank(best):
        return True
    fewest = min(_rank(score) for score in scores)[1]
    within_chance = _errors(newest) - fewest <= math.sqrt(fewest / words)
    beats_start = scores[0]["step"] > 0 or _rank(newest) <= _rank(scores[0])
    return within_chance and beats_start and newest["loss"] < best["loss"]


def _errors(score: Score) -> float:
    return score["wer"] + score.get("mark_penalty", 0)


def _rank(score: Score) -> tuple[bool, float, float]:
    return score["loss"] == NOT_FINITE, _errors(score), score["loss"]
