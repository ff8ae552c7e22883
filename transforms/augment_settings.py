"""The `augment` section of the config."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from .common.settings import Rate, Settings

GENERAL_LANGUAGE = "en"  # of the speech that is rehearsed

Decibels = Annotated[float, Field(ge=-100, le=200)]
Tempo = Annotated[float, Field(ge=0.5, le=2)]


class Augmentation(Settings):
    """What is done to the waveforms, what noise is added, and what is done to the features."""

    speed: Rate = Field(0, description="The chance of playing a batch up to 15% faster or slower.")
    pitch: Rate = Field(0, description="The chance of moving the pitch by up to 3 semitones.")
    gain: Rate = Field(0, description="The chance of a level that drifts and may clip.")
    microphone: Rate = Field(0, description="The chance of another frequency response.")
    reverb: Rate = Field(0, description="The chance of a room's echo.")
    telephone: Rate = Field(0, description="The chance of keeping only the telephone band.")
    silence: Rate = Field(0, description="The chance of up to 0.5 s of silence around the clips.")
    other_speaker: Rate = Field(0, description="The chance of a quiet second voice.")
    rare_speaker_boost: float = Field(
        1,
        ge=1,
        le=10,
        description="The most that chances are multiplied by for speakers with little audio.",
    )

    noise: Rate = Field(0.4, description="The chance of everyday sound under a clip's speech.")
    snr_db: tuple[Decibels, Decibels] = Field(
        (3, 25), description="The range of how far that sound lies below the speech."
    )
    non_speech: Rate = Field(
        0.05, le=0.5, description="Clips of such sound alone, with no words, for each train clip."
    )
    noise_folder: Path | None = Field(
        None, description="Recordings with no speech in them, to use beside the generated sounds."
    )

    general_speech: Rate = Field(
        0,
        le=0.5,
        description="Synthetic general English that an English model rehearses, "
        "as a share of the training speech.",
    )

    trim: Rate = Field(
        0, description="The chance of cutting the silence before and after the speech."
    )
    tempo: tuple[Tempo, Tempo] = Field(
        (1, 1), description="The range of how many times as fast a batch is said, at its pitch."
    )
    frequency_warp_bins: int = Field(
        0, ge=0, le=8, description="How far the bands may move, as for a longer or shorter throat."
    )
    time_warp_frames: int = Field(0, ge=0, description="How far SpecAugment may warp time.")
    frequency_masks: int = Field(2, ge=0, le=20, description="Bands masked in each clip.")
    frequency_mask_bins: int = Field(15, ge=0, description="The widest band that is masked.")
    time_mask_share: Rate = Field(0.05, le=0.5, description="The share of frames that are masked.")

    def rehearsed_share(self, language: str) -> float:
        return self.general_speech if language == GENERAL_LANGUAGE else 0

    @property
    def trims(self) -> bool:
        """Not where silence is added on purpose."""
        return self.trim > 0 and not self.silence

    @property
    def needs_audio(self) -> bool:
        return self.changes_waveforms or self.trims

    @property
    def changes_waveforms(self) -> bool:
        voice = (self.speed, self.pitch, self.silence, self.other_speaker)
        return any((*voice, self.gain, self.microphone, self.reverb, self.telephone))
