"""What can be foreseen of a run: its time, its disk, and a refusal. It needs no TensorFlow."""

import os
import time
from dataclasses import dataclass
from functools import partial
from statistics import mean

import numpy as np

from ..components.corpus.clip import Clip
from ..components.teaching.identity import MOST_TEACHERS, TeachingModel
from ..models.settings import Architecture
from ..serving.release_store import ReleaseStore
from ..transforms import keys
from ..transforms.audio import SAMPLE_RATE
from ..transforms.audio.decoding import stated_seconds
from ..transforms.front_end import FRAMES_PER_SECOND, padding_samples
from ..transforms.general_speech import GENERAL_SECONDS
from ..transforms.text import MAX_TRANSCRIPT_CHARACTERS, readings
from ..transforms.text.error_counts import scoring_words
from ..transforms.text.spellings import AS_TWO_WORDS
from .config import Config

_SAMPLED_CLIPS, _CHARACTERS_PER_SECOND = 30, 14

# Costs are in seconds of one core of the machine in docs/benchmarks.md.
_PRODUCTS_PER_SECOND = 250_000  # what `relative_speed` measures there, with AVX-512
_START_UP = 10  # of a step that loads TensorFlow
_DECODING, _LOG_MELS = 1.4e-3, 6e-4  # for each second of audio
_EXPORTING, _LOADING, _READING = 9e-8, 3e-8, 1e-10  # for each weight; the last for each clip
_FLOAT, _INT8, _LEARNING = 9e-12, 3e-12, 1.7e-11  # for each weight and frame
_FULL_CONVOLUTION = 9 * 20 * 25  # its taps, bands and frames in a second; it is never in int8

# Bytes for each weight: of the float and int8 exports, and of a checkpoint with Adam's moments.
_EXPORTED, _TRAINED = 5, 16
_BYTES_PER_MEL = 2.2  # compressed


@dataclass(frozen=True)
class Speech:
    clips: int
    seconds: float

    @classmethod
    def of(cls, clips: list[Clip]) -> "Speech":
        """From a sample of the files' headers."""
        seconds = 0.0
        for blank in (False, True):  # apart, as audio without a transcript may be hours long
            if kind := [clip for clip in clips if clip.is_blank == blank]:
                sample = kind[:: len(kind) // _SAMPLED_CLIPS + 1]
                seconds += len(kind) * mean(map(_seconds_of, sample))
        return cls(len(clips), seconds)

    @property
    def padded_seconds(self) -> float:
        """What a model hears, with the silence that short clips get."""
        usual = round(self.seconds / max(self.clips, 1) * SAMPLE_RATE)
        return self.seconds + self.clips * 2 * padding_samples(usual) / SAMPLE_RATE


def _seconds_of(clip: Clip) -> float:
    end = clip.end or (os.path.isfile(clip.audio) and stated_seconds(clip.audio))
    return max(end - clip.start, 0) if end else len(clip.text or "") / _CHARACTERS_PER_SECOND


def by_split(clips: list[Clip]) -> list[Speech]:
    return [Speech.of([clip for clip in clips if clip.split == split]) for split in keys.SPLITS]


def for_teacher(config: Config, clips: list[Clip]) -> Speech:
    """The clips that it would label."""
    return Speech.of([c for c in clips if config.teacher and c.is_blank and c.split == keys.TRAIN])


def _teaching_cost(config: Config, clips: list[Clip], cores: int) -> dict[str, float]:
    if not config.teacher:
        return {}
    shape = Architecture(**TeachingModel.of(config.teacher, config.language).card.architecture)
    heard = by_split(clips)[0] if config.learns_from_scores else for_teacher(config, clips)
    running = _running(shape, heard.padded_seconds, _INT8)
    running += heard.clips * shape.weight_count * _READING
    return {"Teacher": shape.weight_count * _LOADING + running / min(cores, MOST_TEACHERS)}


def _running(model: Architecture, seconds: float, cost: float) -> float:
    products = cost * model.weight_count * FRAMES_PER_SECOND / model.stride
    if model.encoder == "conformer" and model.subsampling == "full" and model.stride > 2:
        products += max(cost, _FLOAT) * _FULL_CONVOLUTION * model.subsampling_channels**2
    return seconds * (_LOG_MELS + products)


def relative_speed() -> float:
    """Of one core, by the clock, so that other work on the machine counts."""
    matrix, products = np.ones((64, 64), np.float32), 0  # too small to be shared between threads
    started = time.monotonic()
    while (spent := time.monotonic() - started) < 0.3:
        np.matmul(matrix, matrix)
        products += 1
    return products / spent / _PRODUCTS_PER_SECOND


def expected_seconds(config: Config, clips: list[Clip], speed: float) -> dict[str, float]:
    """By the names of the steps that take long, if none comes from the cache."""
    train, dev, test = by_split(clips)
    model, cores, weights = config.model, len(os.sched_getaffinity(0)), config.model.weight_count
    running = partial(_running, model)

    rehearsed = config.augment.rehearsed_share(config.language)
    if not model.transcribes_untrained:
        rehearsed = min(rehearsed, GENERAL_SECONDS / max(train.seconds, 1))
    passes = (config.train.epochs or 0) * (1 + rehearsed)
    # Beside the candidate, the gate runs a served release's two exports, or the starting weights.
    trains, served = config.train.epochs != 0, ReleaseStore(config.output).served() is not None
    models = 2 if served else 1 + 0.6 * (trains and model.transcribes_untrained)
    hearing = running(test.padded_seconds, _FLOAT + _INT8) + test.clips * weights * _READING
    hearing *= 1 + len(config.gate.stress)
    tuning = running(min(dev.seconds, 60 * config.train.dev_minutes), _INT8)
    costs = {
        "ExampleGen": _DECODING * (train.seconds + dev.seconds + test.seconds) / cores,
        **_teaching_cost(config, clips, cores),
        "Transform": _LOG_MELS * train.seconds / cores,
        "Trainer": passes * running(train.padded_seconds, _LEARNING) / cores,
        "Exporter": weights * _EXPORTING + tuning,
        "Evaluator": models * (weights * _LOADING + hearing / cores),
    }
    seconds = {step: (_START_UP + cost) / speed for step, cost in costs.items()}
    if trains and config.train.minutes:
        by_epochs = seconds["Trainer"] if config.train.epochs else np.inf
        seconds["Trainer"] = min(by_epochs, 60 * config.train.minutes)
    return seconds


def expected_bytes(config: Config, clips: list[Clip]) -> float:
    """What a run adds to its output folder, if nothing comes from the cache."""
    train, dev, test = (speech.seconds for speech in by_split(clips))
    mels = 0 if config.trains_from_audio else config.front_end.mels * FRAMES_PER_SECOND
    in_full = config.train.epochs != 0 and not config.train.uses_adapters
    return (
        2 * SAMPLE_RATE * (train + dev + test + for_teacher(config, clips).seconds)
        + _BYTES_PER_MEL * mels * (train + dev)
        + config.model.weight_count * (_EXPORTED + _TRAINED * in_full)
    )


def certain_refusals(config: Config, clips: list[Clip] | None) -> list[str]:
    """Why the gate will refuse, whatever training gives. `clips` is None if some are not known."""
    model, gate, reasons = config.model, config.gate, []
    untrained = config.train.epochs == 0 and not (model.start_from or model.transcribes_untrained)
    if untrained and gate.max_wer <= 0.5:  # guessing among a few commands can meet a higher one
        reasons.append(
            f"With 0 epochs, the {config.preset} preset has learnt no word, and gate.max_wer is "
            f"{gate.max_wer:.0%}. Let it train."
        )
    least_mb = (
        config.model.weight_count / 3e6
    )  # a byte each, and a first layer may have a third as many
    if gate.max_tflite_mb and gate.max_tflite_mb < least_mb:
        reasons.append(
            f"This model's TFLite file is over {least_mb:.3g} MB, and gate.max_tflite_mb is "
            f"{gate.max_tflite_mb:g}. Raise it, or choose a smaller model."
        )
    if gate.terms and clips is not None:
        reasons += [
            f"gate.terms has {term!r}, which no test clip says. Add such clips, or remove it."
            for term in _unsaid(gate.terms, clips, config.language)
        ]
    return reasons


def _unsaid(terms: tuple[str, ...], clips: list[Clip], language: str) -> list[str]:
    """Terms with a word that no reading of any test transcript has."""
    texts = {c.text[:MAX_TRANSCRIPT_CHARACTERS] for c in clips if c.text and c.split == keys.TEST}
    said = {
        word
        for text in texts
        for reading in (text, *readings(text, language))
        for word in scoring_words(reading, language)
    }
    said |= {half for word in said for half in AS_TWO_WORDS.get(word, ())}
    return [term for term in terms if not said.issuperset(scoring_words(term, language))]


def describe(seconds: dict[str, float]) -> str:
    steps = ", ".join(f"{step} {_rounded(time)}" for step, time in seconds.items())
    return f"Expect about {_rounded(sum(seconds.values()))} if nothing is cached: {steps}."


def _rounded(seconds: float) -> str:
    if seconds < 55:
        return f"{max(round(seconds, -1), 10):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 2 * 3600 else f"{seconds / 3600:.1f} h"
