"""Print the sentences for `make_general_speech.py`: walks through CMU Sphinx's trigram.

A fifth of the words are drawn from the rarer ones, as those are what fine-tuning forgets.
"""

import re

import numpy as np

from wergate.models.lm.backoff import SPECIAL_WORDS, START, BackoffModel, Order
from wergate.models.lm.general_english import general_english

SENTENCES, WORDS, RARE_SHARE = 260, (10, 26), 0.2
RARE_RANKS = slice(1_000, 30_000)
COARSE = re.compile(r"fuck|shit|\bdick|extremist|\bass\b")


def draw(rows: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> int | None:
    return int(rng.choice(rows, p=weights / weights.sum())) if len(rows) else None


def after(context: int | None, grams: Order, rng: np.random.Generator) -> int | None:
    rows = np.flatnonzero((grams.context == context) & (grams.word >= len(SPECIAL_WORDS)))
    return draw(rows, grams.probability[rows] ** 0.85, rng)


def sentence(model: BackoffModel, rng: np.random.Generator) -> str:
    singles, pairs, triples = model.orders
    rare = np.argsort(-singles.probability)[RARE_RANKS]
    words, pair = [START], None
    for _ in range(rng.integers(*WORDS)):
        if rng.random() < RARE_SHARE:
            pair = None
        elif pair is not None and (triple := after(pair, triples, rng)) is not None:
            pair = triples.suffix[triple]
        else:
            pair = after(words[-1], pairs, rng)
        is_rare = pair is None
        words += [
            draw(rare, singles.probability[rare] ** 0.3, rng) if is_rare else pairs.word[pair]
        ]
    return " ".join(model.words[word] for word in words[1:])


if __name__ == "__main__":
    trigram, generator = general_english(3), np.random.default_rng(0)
    for _ in range(SENTENCES):
        if not COARSE.search(text := sentence(trigram, generator)):
            print(text)
