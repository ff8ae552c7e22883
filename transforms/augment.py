"""Seeded augmentation of the waveforms of training batches."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

import numpy as np

from . import waveform_effects as effects
from .audio import SAMPLE_RATE
from .augment_settings import Augmentation
from .timeline import Timeline

SPEEDS = (0.85, 1.15)
SEMITONES = 3
MAX_SILENCE_SAMPLES = SAMPLE_RATE // 2


class WaveformAugmenter:
    def __init__(self, settings: Augmentation, speaker_seconds: Mapping[str, float]) -> None:
        self._settings = settings
        typical = np.median(list(speaker_seconds.values()))
        self._strengths = {
            speaker: np.clip(np.sqrt(typical / seconds), 1, settings.rare_speaker_boost)
            for speaker, seconds in speaker_seconds.items()
        }

    def strength(self, speaker: str) -> float:
        """What a speaker's chances are multiplied by. One outside the corpus gets no boost."""
        return float(self._strengths.get(speaker, 1))

    def __call__(
        self,
        batch: Sequence[np.ndarray],
        speakers: Sequence[str],
        rng: np.random.Generator,
        timelines: Sequence[Timeline] = (),
    ) -> list[np.ndarray]:
        # What changes the length is drawn once per batch, so that its clips stay alike in length.
        speed = rng.uniform(*SPEEDS) if rng.random() < self._settings.speed else 1.0
        silence = rng.integers(MAX_SILENCE_SAMPLES) * (rng.random() < self._settings.silence)
        augmented = []
        for samples, speaker, timeline in zip_longest(batch, speakers, timelines):
            lead = rng.integers(silence + 1)
            others = [clip for clip, who in zip(batch, speakers, strict=True) if who != speaker]
            timed = np.pad(effects.change_speed(samples, speed), (lead, silence - lead))
            if timeline:
                timeline.play(speed, int(lead), len(timed))
            augmented.append(self._colour(timed, others, self.strength(speaker), rng))
        return augmented

    def _colour(
        self, clip: np.ndarray, others: list[np.ndarray], strength: float, rng: np.random.Generator
    ) -> np.ndarray:
        chances = self._settings

        def happens(chance: float) -> bool:
            return rng.random() < chance * strength

        if happens(chances.pitch):
            clip = effects.shift_pitch(clip, rng.uniform(-SEMITONES, SEMITONES))
        if others and happens(chances.other_speaker):
            clip = effects.mix(clip, others[rng.integers(len(others))], rng.uniform(18, 30))
        if happens(chances.reverb):
            clip = effects.reverberate(clip, rng.uniform(0.1, 0.6), rng)
        if happens(chances.microphone):
            clip = effects.equalise(clip, rng.uniform(-10, 10, 8))
        if happens(chances.gain):
            clip = effects.change_gain(clip, *rng.uniform(-10, 10, 2))
        if happens(chances.telephone):
            clip = effects.telephone_band(clip)
        return clip.astype(np.float32)
