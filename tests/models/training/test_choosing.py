import pytest

from wergate.models.training.choosing import NOT_FINITE, newest_wins

WORDS = 978


def kept_step(*points):
    scores, best = [], None
    for step, errors, loss in points:
        scores.append({"step": step, "wer": errors / WORDS, "loss": loss})
        if best is None or newest_wins(scores, best, WORDS):
            best = scores[-1]
    return best["step"]


@pytest.mark.parametrize(
    ("points", "step"),
    [
        ([(0, 221, 0.359), (269, 127, 0.193), (398, 128, 0.189), (523, 128, 0.185)], 523),
        ([(1, 127, 0.193), (2, 150, 0.185)], 1),
        ([(1, 127, 0.193), (2, 128, 0.2)], 1),
        ([(1, 127, 0.193), (2, 120, 0.3)], 2),
        ([(1, 100, 0.3), (2, 108, 0.2), (3, 116, 0.1)], 2),
        ([(0, 100, 0.3), (1, 101, 0.2)], 0),
        ([(0, 100, 0.3), (1, 99, 0.2), (2, 101, 0.1)], 1),
        ([(1, 100, 0.3), (2, 0, NOT_FINITE)], 1),
    ],
    ids=[
        "one error more does not undo half a run",
        "clearly more errors",
        "more errors and more loss",
        "fewer errors at any loss",
        "small rises do not add up",
        "the start is beaten in errors",
        "also by later weights",
        "a loss that is not finite",
    ],
)
def test_the_weights_that_are_kept(points, step):
    assert kept_step(*points) == step
