"""The Trainer's view of the examples: any clip's features, on demand."""

import hashlib
import math
import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import Any, TypeVar

import numpy as np
import tensorflow as tf
import tensorflow_transform as tft

from ...models.training.batches import Utterance
from ...serving.decoding.word_edges import hop_energy
from ...serving.vocabulary import Vocabulary
from ...transforms import keys
from ...transforms.audio import SAMPLE_RATE, from_pcm16, to_pcm16
from ...transforms.audio.levelling import levelled
from ...transforms.augment import WaveformAugmenter
from ...transforms.augment_features import augment_features, speech_frames
from ...transforms.augment_settings import GENERAL_LANGUAGE, Augmentation
from ...transforms.front_end import HOP_SAMPLES, FrontEnd, padding_samples
from ...transforms.general_speech import general_speech
from ...transforms.noise.bank import NoiseBank
from ...transforms.text import normalise
from ...transforms.timeline import Timeline
from .clip_checks import ClipFacts
from .records import read_records

_MAX_DEV_CLIP_SECONDS = 60
_WHOLE_SOUND_SECONDS = 4
Timed = TypeVar("Timed", Utterance, ClipFacts)


def dev_sample(clips: Iterable[Timed], minutes: float) -> list[Timed]:
    """A fixed random sample, of clips that the model takes whole where there are any."""
    sample, seconds = list[Timed](), 0.0
    for clip in sorted(
        clips, key=lambda c: (c.duration > _MAX_DEV_CLIP_SECONDS, c.audio_hash, c.id)
    ):
        if sample and (seconds >= 60 * minutes or clip.duration > _MAX_DEV_CLIP_SECONDS):
            break
        sample.append(clip)
        seconds += clip.duration
    return sample


def content_digest(patterns: list[str]) -> str:
    """Of what training takes from these records, in whatever files and order they are."""
    content = [key for key in keys.ABOUT_CLIP if key != keys.ID]
    clips = sorted(ascii([record[key] for key in content]) for record in read_records(*patterns))
    return hashlib.sha256("".join(clips).encode()).hexdigest()


class TransformGraph:
    def __init__(self, uri: str) -> None:
        self._output = tft.TFTransformOutput(uri)
        self._layer = self._output.transform_features_layer()
        self._apply = tf.function(
            self._transform, [tf.TensorSpec([None], tf.string)], autograph=False
        )
        statistics = self._apply([bytes(2 * SAMPLE_RATE)])
        self.mean, self.std = (statistics[key][0].numpy() for key in (keys.MEAN, keys.STD))

    def _transform(self, audio: tf.Tensor) -> dict[str, tf.Tensor]:
        spec = self._output.raw_feature_spec()
        inputs = {key: tf.zeros([tf.size(audio), 1], spec[key].dtype) for key in keys.ABOUT_CLIP}
        return dict(self._layer({**inputs, keys.AUDIO: audio[:, tf.newaxis]}))

    def features(self, audio: list[bytes]) -> list[bytes]:
        # A GPU would take the front end's products in TF32, which drowns its quiet bands.
        with tf.device("CPU:0"):
            return list(self._apply(audio)[keys.FEATURES].numpy().ravel())

    def characters(self) -> list[str]:
        return sorted(
            line.decode() for line in self._output.vocabulary_by_name(keys.CHARACTERS) if line
        )


class ExampleStore:
    """Spools examples to a scratch file, so that their order depends on the seed alone."""

    def __init__(
        self,
        train: list[str],
        dev: list[str],
        graph: TransformGraph,
        augment: Augmentation,
        front_end: FrontEnd,
    ) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._graph, self._augment = graph, augment
        self._holds_audio = augment.changes_waveforms
        self.train, self.dev = self._spool(train, augment.trims), self._spool(dev, False)
        seconds: dict[str, float] = defaultdict(float)
        for clip in self.train:
            seconds[clip.speaker] += clip.duration
        self._augmenter = WaveformAugmenter(augment, seconds)
        self._noise = NoiseBank(augment, front_end, graph.mean, graph.std)
        self.non_speech = _non_speech_beside(self.train, augment.non_speech)

    def close(self) -> None:
        self._file.close()

    def add_general_speech(self, vocabulary: Vocabulary) -> list[Utterance]:
        """The sentences that the model can spell."""

        def keep(number: int, text: str, samples: np.ndarray) -> Utterance:
            audio = to_pcm16(samples)
            place = self._store(audio if self._holds_audio else self._graph.features([audio])[0])
            seconds, spoken = len(samples) / SAMPLE_RATE, normalise(text, GENERAL_LANGUAGE)
            return Utterance(f"general speech {number}", "", spoken, text, seconds, 0, place)

        def spellable(text: str) -> bool:
            return not vocabulary.unspellable(normalise(text, GENERAL_LANGUAGE))

        return [keep(number, *clip) for number, clip in enumerate(general_speech(spellable))]

    def _store(self, content: bytes) -> slice:
        start = self._file.tell()
        self._file.write(content)
        self._file.flush()
        return slice(start, self._file.tell())

    def _spool(self, patterns: list[str], trims: bool) -> list[Utterance]:
        def keep(record: dict[str, Any]) -> Utterance:
            self._holds_audio |= keys.FEATURES not in record
            place = self._store(record[keys.AUDIO if self._holds_audio else keys.FEATURES])
            about = {key: record[key] for key in keys.ABOUT_CLIP}
            trimmed = trims and self._holds_audio  # Transform's examples are taken whole
            speech = _speech_of(from_pcm16(record[keys.AUDIO])) if trimmed else None
            return Utterance(**about, place=place, speech=speech)

        return sorted(
            map(keep, read_records(*patterns)),
            key=lambda clip: (clip.audio_hash, clip.written, clip.speaker),
        )

    def features(
        self,
        centre: Callable[[np.ndarray], np.ndarray],
        clips: list[Utterance],
        rng: np.random.Generator | None,
        timelines: Sequence[Timeline] = (),
    ) -> list[np.ndarray]:
        """If there is a generator to draw from, centred as the model does it, and augmented."""
        if rng is None:
            return self._features_of([self._stored(clip) for clip in clips])
        real = [not clip.is_generated for clip in clips]
        spoken = iter(self._altered([*compress(clips, real)], rng, [*compress(timelines, real)]))
        features = [
            self._noise.alone(clip.samples, rng) if clip.is_generated else next(spoken)
            for clip in clips
        ]
        speech = [clip.speech_shares for clip in clips]
        centred = [np.asarray(centre(clip)) for clip in features]
        return augment_features(centred, speech, self._augment, rng, timelines)

    def _altered(
        self, clips: list[Utterance], rng: np.random.Generator, timelines: list[Timeline]
    ) -> list[np.ndarray]:
        """Features after the effects on the waveform, and with noise under the speech."""
        stored, lengths = list(map(self._stored, clips)), [clip.samples for clip in clips]
        if self._augment.changes_waveforms:
            speakers = [clip.speaker for clip in clips]
            waveforms = self._augmenter(list(map(from_pcm16, stored)), speakers, rng, timelines)
            stored, lengths = list(map(to_pcm16, waveforms)), list(map(len, waveforms))
        chances = (self._augment.noise * self._augmenter.strength(clip.speaker) for clip in clips)
        return [
            self._noise.under(values, length, rng) if chance and rng.random() < chance else values
            for values, length, chance in zip(
                self._features_of(stored), lengths, chances, strict=True
            )
        ]

    def _stored(self, clip: Utterance) -> bytes:
        return os.pread(self._file.fileno(), clip.place.stop - clip.place.start, clip.place.start)

    def _features_of(self, stored: list[bytes]) -> list[np.ndarray]:
        packed = self._graph.features(stored) if self._holds_audio and stored else stored
        return [tf.io.parse_tensor(each, tf.float16).numpy() for each in packed]


def _non_speech_beside(clips: list[Utterance], share: float) -> list[Utterance]:
    """As long as real clips, so that they share batches with speech."""
    count, by_length = math.ceil(share * len(clips)), sorted(clips, key=lambda clip: clip.frames)
    made = []
    for number in range(count):
        like = by_length[int((number + 0.5) / count * len(clips))]
        seconds, kept = like.duration, like.speech
        # A model of single words must stay quiet through longer sounds too.
        if number % 2 and seconds < _WHOLE_SOUND_SECONDS:
            seconds, kept = _WHOLE_SOUND_SECONDS, None
        made.append(Utterance(f"non-speech {number}", "", "", "", seconds, 0, slice(None), kept))
    return made


def _speech_of(samples: np.ndarray) -> range:
    # The difference leaves out hum, under which a faint "s" would look like silence.
    energy = hop_energy(np.diff(levelled(samples), prepend=samples[:1]))
    return speech_frames(energy, padding_samples(len(samples)) // HOP_SAMPLES)
