"""Synthetic general English, which a model rehearses so that fine-tuning does not wear it away.

`benchmarks/make_general_speech.py` makes it.
"""

import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from .audio import load_audio

GENERAL_SECONDS = 27 * 60
_ARCHIVE = Path(__file__).with_suffix(".zip")


def general_speech(wanted: Callable[[str], bool]) -> Iterator[tuple[str, np.ndarray]]:
    """Each sentence that is wanted, with its samples."""
    with zipfile.ZipFile(_ARCHIVE) as archive:
        for number, text in enumerate(archive.read("sentences.txt").decode().splitlines()):
            if wanted(text):
                yield text, load_audio(archive.read(f"{number}.opus"))
