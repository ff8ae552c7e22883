"""Synthesise the demo corpus: spoken commands and digits from three Piper voices.

Run it in the peers environment (see docs/benchmarks.md). The sentences are seeded, but Piper draws
its own noise, so the audio differs a little from run to run.
"""

import io
import random
import zipfile
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

ARCHIVE = Path(__file__).parents[1] / "pipeline" / "demo_data" / "corpus.zip"
REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
VOICES = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}
# Per voice: commands, strings of digits, and takes of each digit alone.
SIZES = {"train": (110, 60, 14), "dev": (16, 8, 2), "test": (24, 12, 2)}
DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
ROOMS = ["kitchen", "bedroom", "garage", "office", "hall"]
DEVICES = ["light", "fan", "heater", "radio"]
COMMANDS = [
    *(f"turn {s} the {r} {d}" for s in ("on", "off") for r in ROOMS for d in DEVICES),
    *(f"{v} the {r} {o}" for v in ("open", "close") for r in ROOMS for o in ("door", "window")),
    *(f"set the {d} to {n}" for d in DEVICES for n in DIGITS),
    *(f"move {w} {n} steps" for w in ("left", "right", "forward", "back") for n in DIGITS[2:]),
    *(f"{v} a timer for {n} minutes" for v in ("start", "set") for n in DIGITS[2:]),
    *(f"{v} track number {n}" for v in ("play", "skip") for n in DIGITS),
]


def sentences(split: str, rng: random.Random) -> Iterator[str]:
    """Commands and digit strings of one split occur in no other; lone digits occur in all."""
    shuffled = random.Random(0).sample(COMMANDS, len(COMMANDS))
    pool = {"test": shuffled[:28], "dev": shuffled[28:48], "train": shuffled[48:]}[split]
    numbers = random.Random(0).sample(range(1000), 1000)
    numbers = {"test": numbers[:100], "dev": numbers[100:200], "train": numbers[200:]}[split]
    commands, strings, takes = SIZES[split]
    yield from rng.sample(pool, commands)
    for number in rng.sample(numbers, strings):
        yield " ".join(DIGITS[int(digit)] for digit in f"{number:03}")
    yield from DIGITS * takes


def load_voice(name: str) -> PiperVoice:
    hf_hub_download("rhasspy/piper-voices", f"{VOICES[name]}.json", revision=REVISION)
    return PiperVoice.load(hf_hub_download("rhasspy/piper-voices", VOICES[name], revision=REVISION))


def speak(voice: PiperVoice, text: str, rng: random.Random) -> np.ndarray:
    style = SynthesisConfig(
        length_scale=rng.uniform(0.85, 1.35),
        noise_scale=rng.uniform(0.4, 0.85),
        noise_w_scale=rng.uniform(0.4, 0.9),
    )
    chunks = voice.synthesize(text.capitalize() + rng.choice("..,?!"), style)
    samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
    return 0.7 * soxr.resample(samples, voice.config.sample_rate, 16_000)


def as_opus(samples: np.ndarray) -> bytes:
    encoded = io.BytesIO()
    with av.open(encoded, "w", format="ogg") as container:
        stream = container.add_stream("libopus", rate=16_000, layout="mono")
        stream.bit_rate = 15_000
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate = 16_000
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return encoded.getvalue()


def main() -> None:
    rng = random.Random(1)
    with zipfile.ZipFile(ARCHIVE, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in VOICES:
            voice = load_voice(name)
            for chapter, split in enumerate(SIZES):
                folder, lines = f"{split}-synthetic/{name}/{chapter}", []
                for number, text in enumerate(sentences(split, rng)):
                    clip = f"{name}-{chapter}-{number:04}"
                    archive.writestr(f"{folder}/{clip}.opus", as_opus(speak(voice, text, rng)))
                    lines.append(f"{clip} {text.upper()}\n")
                archive.writestr(f"{folder}/{name}-{chapter}.trans.txt", "".join(lines))


if __name__ == "__main__":
    main()
