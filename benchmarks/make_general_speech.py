"""Synthesise the general English that fine-tuning rehearses, with the demo's three Piper voices.

python benchmarks/general_speech_text.py | PEERS/bin/python benchmarks/make_general_speech.py
"""

import random
import sys
import zipfile
from pathlib import Path

import numpy as np
import soxr
from make_demo_corpus import VOICES, as_opus, load_voice
from piper import PiperVoice, SynthesisConfig

ARCHIVE = Path(__file__).parents[1] / "transforms" / "general_speech.zip"
TURNS = ["john", "ljspeech"] * 3 + ["john", "cori"]  # the last is slow to run
SILENCE = 2_400  # samples at each end


def speak(voice: PiperVoice, text: str, rng: random.Random) -> np.ndarray:
    higher = rng.uniform(0.88, 1.12)  # played faster or slower, it is another throat
    style = SynthesisConfig(
        length_scale=rng.uniform(0.85, 1.1) * higher,
        noise_scale=rng.uniform(0.4, 0.8),
        noise_w_scale=rng.uniform(0.4, 0.9),
    )
    chunks = voice.synthesize(f"{text.capitalize()}.", style)
    samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
    return np.pad(0.7 * soxr.resample(samples, voice.config.sample_rate * higher, 16_000), SILENCE)


if __name__ == "__main__":
    voices, generator = {name: load_voice(name) for name in VOICES}, random.Random(1)
    with zipfile.ZipFile(ARCHIVE, "w") as archive:
        sentences = sys.stdin.read().splitlines()
        archive.writestr("sentences.txt", "\n".join(sentences))
        for number, sentence in enumerate(sentences):
            spoken = speak(voices[TURNS[number % len(TURNS)]], sentence, generator)
            archive.writestr(f"{number}.opus", as_opus(spoken))
