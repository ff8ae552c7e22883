"""Seeded batches of clips of like length."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice
from typing import Protocol, TypeVar

import numpy as np
import tensorflow as tf

from ...serving.vocabulary import Vocabulary, frames_needed
from ...transforms.audio import SAMPLE_RATE
from ...transforms.front_end import FRAMES_PER_SECOND, frame_count
from ...transforms.text import readings
from ...transforms.text.characters import lower_case
from ...transforms.text.style.readings import written_readings
from ...transforms.timeline import Timeline
from .ctc import NO_WORDS
from .teacher_scores import TeacherScores

_LENGTH_JITTER = 0.03  # so that a clip meets other neighbours in each epoch
_PAD_MULTIPLE = 8  # fewer shapes for oneDNN to compile kernels for

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Utterance:
    id: str
    speaker: str
    text: str  # one spoken reading
    written: str
    duration: float
    audio_hash: int
    place: slice  # where its features or audio lie in the Trainer's spool file
    speech: range | None = None  # the frames that training keeps when it trims the clip

    @property
    def is_generated(self) -> bool:
        """Non-speech, which is made anew for each batch and so has no place."""
        return self.place.stop is None

    @property
    def frames(self) -> int:
        return len(self.speech) if self.speech else self._all_frames

    @property
    def speech_shares(self) -> tuple[float, float]:
        """As shares of the length, which hold at any speed."""
        kept = self.speech or range(self._all_frames)
        return kept.start / self._all_frames, min(kept.stop / self._all_frames, 1)

    @property
    def samples(self) -> int:
        return round(self.duration * SAMPLE_RATE)

    @property
    def _all_frames(self) -> int:
        return frame_count(self.samples)


@dataclass(frozen=True)
class Batch:
    ids: list[str]
    features: np.ndarray  # [clips, frames, bins]
    lengths: np.ndarray
    labels: np.ndarray  # [clips, readings, tokens], padded with -1
    lesson: tuple[np.ndarray, ...] = ()  # a teacher's scores, with a row for each clip

    @classmethod
    def pad(
        cls, ids: list[str], features: Sequence[np.ndarray], labels: Sequence[list[list[int]]]
    ) -> "Batch":
        lengths = np.array([len(clip) for clip in features], np.int32)
        longest = max((len(tokens) for spellings in labels for tokens in spellings), default=1)
        batch = cls(
            ids,
            np.zeros((len(ids), _padded_length(lengths), features[0].shape[1]), np.float32),
            lengths,
            np.full((len(ids), max(1, *map(len, labels)), longest), -1, np.int32),
        )
        for row, (clip, spellings) in enumerate(zip(features, labels, strict=True)):
            batch.features[row, : len(clip)] = clip
            for number, tokens in enumerate(spellings):
                batch.labels[row, number, : len(tokens)] = tokens
        return batch

    def part(self, rows: np.ndarray) -> "Batch":
        lengths = self.lengths[rows]
        features = self.features[rows, : _padded_length(lengths)]
        lesson = tuple(values[rows] for values in self.lesson)
        return Batch([self.ids[row] for row in rows], features, lengths, self.labels[rows], lesson)


def _padded_length(lengths: np.ndarray) -> int:
    return int(-(-lengths.max() // _PAD_MULTIPLE) * _PAD_MULTIPLE)


def batch_signature(bins: int) -> list[tf.TensorSpec]:
    """Of a batch's features, lengths and labels."""
    return [
        tf.TensorSpec([None, None, bins]),
        tf.TensorSpec([None], tf.int32),
        tf.TensorSpec([None, None, None], tf.int32),
    ]


class Features(Protocol):
    def __call__(
        self,
        clips: list[Utterance],
        rng: np.random.Generator | None,
        timelines: Sequence[Timeline] = (),
        /,
    ) -> list[np.ndarray]:
        """Augmented if a generator is given. The clips' `timelines` follow what that moves."""


@dataclass(frozen=True)
class Rehearsal:
    """Speech that is not the user's, of which each epoch takes so many clips, in turn."""

    clips: Sequence[Utterance] = ()
    count: int = 0

    @classmethod
    def beside(
        cls, train: list[Utterance], clips: list[Utterance], share: float, *, repeats: bool
    ) -> "Rehearsal":
        """Unless it `repeats`, an epoch has no clip twice, though it falls short of the share."""
        frames, own = (sum(clip.frames for clip in each) for each in (train, clips))
        count = math.ceil(share * frames * len(clips) / max(own, 1))
        return cls(clips, count if repeats else min(count, len(clips)))

    def of_epoch(self, epoch: int) -> list[Utterance]:
        turns = range(epoch * self.count, (epoch + 1) * self.count)
        return [self.clips[turn % len(self.clips)] for turn in turns]


@dataclass(frozen=True)
class TrainingData:
    train: list[Utterance]
    dev: list[Utterance]
    features: Features
    vocabulary: Vocabulary
    language: str
    teacher: TeacherScores | None = None
    rehearsal: Rehearsal = Rehearsal()

    def of_epoch(self, epoch: int) -> list[Utterance]:
        return self.train + self.rehearsal.of_epoch(epoch)

    def batch(self, clips: list[Utterance], rng: np.random.Generator | None, stride: int) -> Batch:
        if self.teacher is None or rng is None:
            return self._labelled(clips, self.features(clips, rng), stride)
        timelines = [Timeline(clip.samples) for clip in clips]
        batch = self._labelled(clips, self.features(clips, rng, timelines), stride)
        hashes, frames = [clip.audio_hash for clip in clips], batch.features.shape[1]
        return replace(batch, lesson=self.teacher.lesson(hashes, timelines, frames))

    def _labelled(self, clips: list[Utterance], features: list[np.ndarray], stride: int) -> Batch:
        labels = [
            self._spellings(clip, -(-len(values) // stride))
            for clip, values in zip(clips, features, strict=True)
        ]
        return Batch.pad([clip.id for clip in clips], features, labels)

    def _spellings(self, clip: Utterance, frames: int) -> list[list[int]]:
        """The readings that the model can spell in so many frames.

        A clip with none, such as one that was sped up too far, has no loss. In dev it still counts
        in full towards the WER.
        """
        if not clip.text:
            return [[NO_WORDS]]
        vocabulary, language = self.vocabulary, self.language

        def fitting(spellings: Iterable[list[int]]) -> list[list[int]]:
            return [tokens for tokens in spellings if 0 < frames_needed(tokens) <= frames]

        marked = fitting(
            vocabulary.encode_written(words)
            for words in (written_readings(clip.written, language) if vocabulary.marks else ())
            if not any(vocabulary.unspellable(lower_case(word.text, language)) for word in words)
        )
        if marked:  # or else there may still be frames enough for the words alone
            return marked
        texts = dict.fromkeys([clip.text, *readings(clip.written, language)])
        return fitting(vocabulary.encode(t) for t in texts if not vocabulary.unspellable(t))


def group_by_length(
    utterances: Sequence[Utterance], batch_seconds: float, rng: np.random.Generator, parts: int = 1
) -> list[list[Utterance]]:
    """Sort the clips, cut them into batches that have so many equal `parts`, and shuffle those."""
    lengths = np.array([utterance.frames for utterance in utterances])
    jitter = rng.uniform(1 - _LENGTH_JITTER, 1 + _LENGTH_JITTER, len(lengths))
    batch_frames = batch_seconds * FRAMES_PER_SECOND
    groups: list[list[Utterance]] = []
    for index in np.argsort(lengths * jitter):
        # Half a clip of slack in each part keeps the mean batch at the size that was asked for.
        held = len(groups[-1]) if groups else 0
        if not held or (held % parts == 0 and (held + parts / 2) * lengths[index] > batch_frames):
            groups.append([])
        groups[-1].append(utterances[index])
    return [groups[index] for index in rng.permutation(len(groups))]


def prefetched(make: Callable[[Item], Result], items: Iterator[Item]) -> Iterator[Result]:
    """Map in order, one item ahead, on another thread."""

    def make_next() -> list[Result]:
        return [make(item) for item in islice(items, 1)]

    with ThreadPoolExecutor(1) as worker:
        coming = worker.submit(make_next)
        while ready := coming.result():
            coming = worker.submit(make_next)
            yield ready[0]
