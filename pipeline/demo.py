"""The demo: a small synthetic corpus that ships in the package, and settings that suit it."""

import zipfile
from pathlib import Path
from typing import Any

DEMO_PRESET = "whisper-tiny"
SAMPLE_CLIP = "test-synthetic/john/2/john-2-0000.opus"
_ARCHIVE = Path(__file__).parent / "demo_data" / "corpus.zip"


def unpack_corpus(corpus: Path) -> None:
    with zipfile.ZipFile(_ARCHIVE) as archive:
        archive.extractall(corpus)


def demo_settings(preset: str) -> dict[str, Any]:
    """By dotted keys, so that `--set train={...}` adds to them."""
    settings: dict[str, Any] = {"preset": preset, "train.epochs": 14, "train.minutes": 6}
    settings |= {"train.batch_seconds": 12, "train.evaluations": 4}
    if not preset.startswith("whisper"):  # from scratch, minutes are too few for altered speech
        return settings
    # Gently and on altered speech, so that the encoder keeps what it knows of real voices.
    return settings | {
        "train.frozen_layers": 1,
        "train.learning_rate": 6e-5,
        "augment.general_speech": 0,
        "augment.speed": 0.8,
        "augment.pitch": 0.3,
        "augment.microphone": 0.7,
        "augment.noise": 0.7,
        "augment.reverb": 0.3,
        "augment.telephone": 0.7,
        "augment.silence": 0.3,
    }
