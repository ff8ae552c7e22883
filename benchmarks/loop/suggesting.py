"""Fine-tune on the minutes that `wergate suggest` picks, and on as many at random.

python -m benchmarks.loop.suggesting MODEL CORPUS NEW_FOLDER [--minutes N] [--seeds N] [-- OPTIONS]

CORPUS has train, dev and test, with a file for each clip. MODEL was not trained on it, as after
`wergate run --epochs 0`. The corpus's own transcripts stand in for a person's corrections.
OPTIONS go to each `wergate run`.
"""

import argparse
import csv
import json
import os
import random
import shutil
import subprocess
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from wergate.components.corpus.clip import Clip
from wergate.components.corpus.readers import read_corpus
from wergate.transforms.audio import stated_seconds
from wergate.transforms.keys import SPLITS

from ..measuring import WERGATE, print_table

_CLIPS_FOR_THE_GATE = 10


def suggested(model: str, pool: list[Clip], minutes: float, folder: Path) -> list[Clip]:
    by_path = {os.path.abspath(clip.audio): clip for clip in pool}
    command = [WERGATE, "suggest", model, *by_path, f"--minutes={minutes}", f"--output={folder}"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    with (folder / "batch-1/metadata.csv").open(encoding="utf-8-sig", newline="") as listed:
        return [by_path[row["source"]] for row in csv.DictReader(listed)]


def at_random(pool: list[Clip], minutes: float, seed: int) -> list[Clip]:
    shuffled = random.Random(seed).sample(pool, len(pool))
    totals = accumulate(stated_seconds(clip.audio) or 0 for clip in shuffled)
    return [clip for clip, total in zip(shuffled, totals, strict=True) if total <= 60 * minutes]


def write_list(clips: list[Clip], folder: Path) -> str:
    listed = folder / "list.csv"
    folder.mkdir(parents=True)
    with listed.open("w", encoding="utf-8", newline="") as file:
        rows = ((os.path.abspath(c.audio), c.text, c.speaker, c.split) for c in clips)
        csv.writer(file).writerows([("path", "text", "speaker", "split"), *rows])
    return str(listed)


def errors_after_training(
    clips: list[Clip], corpus: str, options: list[str], folder: Path
) -> list[int]:
    """On dev and test, by the int8 file, even if the gate refused it."""
    output = folder / "output"
    command = [WERGATE, "run", f"--data={write_list(clips, folder / 'corpus')}"]
    subprocess.run([*command, f"--output={output}", *options], stdout=subprocess.DEVNULL)
    [model] = output.glob("work/artifacts/Exporter/**/model.tflite")
    errors = []
    for split in ("dev", "test"):
        command = [WERGATE, "evaluate", str(model), corpus, f"--split={split}", "--json"]
        (folder / f"{split}.json").write_bytes(result := subprocess.check_output(command))
        errors.append(json.loads(result)["word_errors"])
    shutil.rmtree(output)  # gigabytes
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus")
    parser.add_argument("folder", type=Path)
    parser.add_argument("options", nargs="*")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_intermixed_args()
    clips = read_corpus(given.corpus)
    pool, dev, test = ([c for c in clips if c.split == split] for split in SPLITS)
    picked = suggested(given.model, pool, given.minutes, given.folder / "suggested")
    # The gate would spend longer on all of test than training takes.
    held_out = dev + test[:: len(test) // _CLIPS_FOR_THE_GATE + 1]

    def rows() -> Iterator[list[object]]:
        for seed in range(given.seeds):
            options = [f"--set=train.seed={seed}", "--set=gate.min_words=1", *given.options]
            arms = {"suggested": picked, "random": at_random(pool, given.minutes, seed)}
            for name, chosen in arms.items():
                folder = given.folder / f"{name}-{seed}"
                errors = errors_after_training(chosen + held_out, given.corpus, options, folder)
                yield [seed, name, sum(len((c.text or "").split()) for c in chosen), *errors]

    print_table(["Seed", "Picks", "Words labelled", "Dev errors", "Test errors"], rows())


if __name__ == "__main__":
    main()
