"""Presets: the settings that a config starts from."""

from typing import Any

DEFAULT_PRESET = "parakeet"
NEMO_PRESET = "nemo"  # of a checkpoint that the user names, and of the releases that come from it
_MOST_TRAINED_IN_FULL = 60e6  # weights: NVIDIA's small and medium models have 13 and 30 million


def _whisper(
    size: str, revision: str, download_mb: int, shape: dict[str, int], rate: float
) -> dict[str, Any]:
    return {
        "front_end": {"fft": 400},
        "model": {
            "encoder": "whisper",
            **shape,
            "head_layers": 2,
            "pretrained": {
                "repository": f"openai/whisper-{size}",
                "revision": revision,
                "licence": "Apache-2.0",
                "credit": "OpenAI",
                "download_mb": download_mb,
            },
        },
        "train": {
            "epochs": 20,
            "batch_seconds": 30,
            "learning_rate": rate,
            "head_learning_rate": 1.2e-3,
            "clip_norm": 1,
        },
        "augment": {
            "general_speech": 0.5,
            "frequency_masks": 1,
            "tempo": [0.9, 1.25],
            "frequency_warp_bins": 3,
        },
    }


PRESETS: dict[str, dict[str, Any]] = {
    "parakeet": {
        "front_end": {"window": "symmetric", "preemphasis": 0.97, "log_floor": 2.0**-24},
        "model": {
            "encoder": "conformer",
            "width": 1024,
            "layers": 24,
            "heads": 8,
            "stride": 8,
            "nemo_style": True,
            "pretrained": {
                "repository": "nvidia/parakeet-ctc-0.6b",
                "revision": "ad09ba1cc62743fbc9814de5d2016fca9096485a",
                "licence": "CC BY 4.0",
                "credit": "NVIDIA and Suno.ai",
                "download_mb": 2436,
                "language": "en",
                "word_pieces": True,
            },
        },
        "train": {
            "epochs": 10,
            "batch_seconds": 40,
            "adapter_rank": 16,
            "learning_rate": 3e-5,  # for a config that sets frozen_layers
            "head_learning_rate": 1e-4,
            "mark_learning_rate": 1e-2,
            "weight_decay": 0.1,  # draws adapters back to the start, which keeps general speech
            "clip_norm": 1,
            "dev_minutes": 10,
            "evaluations": 4,
        },
        "augment": {
            "general_speech": 0.1,
            "trim": 0.85,
            "tempo": [0.95, 1.4],
            "frequency_warp_bins": 5,
            "frequency_mask_bins": 26,
            "time_mask_share": 0.15,
        },
    },
    "whisper-tiny": _whisper(
        "tiny",
        "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
        151,
        {"width": 384, "layers": 4, "heads": 6, "half_rate_layers": 3},
        rate=1.2e-4,
    ),
    "whisper-base": _whisper(
        "base",
        "e37978b90ca9030d5170a5c07aadb050351a65bb",
        290,
        {"width": 512, "layers": 6, "heads": 8, "half_rate_layers": 5},
        rate=8e-5,
    ),
    "whisper-small": _whisper(
        "small",
        "973afd24965f72e36ca33b3055d56a652f456b4d",
        967,
        {"width": 768, "layers": 12, "heads": 12, "half_rate_layers": 10},
        rate=5e-5,
    ),
    "conformer": {
        "model": {
            "encoder": "conformer",
            "width": 176,
            "layers": 16,
            "heads": 4,
            "stride": 4,
            "kernel": 31,
            "subsampling_channels": 176,
        },
        "train": {"epochs": 100, "batch_seconds": 300, "dropout": 0.1},
    },
    "lstm": {
        "model": {"encoder": "lstm", "width": 128, "layers": 2, "kernel": 7},
        "train": {
            "epochs": 40,
            "batch_seconds": 10,
            "learning_rate": 2e-3,
            "head_learning_rate": 2e-3,
            "clip_norm": 1,
            "dropout": 0.1,
        },
        "augment": {"noise": 0.2, "snr_db": [10, 30]},  # louder noise slows a start from scratch
    },
}


def nemo_preset(weight_count: int) -> dict[str, Any]:
    """How a checkpoint of this size is fine-tuned. Its shape and front end are its own."""
    parakeet = PRESETS["parakeet"]
    train = parakeet["train"]
    if weight_count <= _MOST_TRAINED_IN_FULL:
        train = train | {"epochs": 30, "adapter_rank": 0, "dropout": 0.1, "evaluations": 8}
        train |= {"learning_rate": 2e-4, "head_learning_rate": 2e-4, "weight_decay": 0.01}
    return {"train": train, "augment": parakeet["augment"]}
