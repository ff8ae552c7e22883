"""The `model` and `train` sections of the config. No TensorFlow."""

from typing import Literal, get_args

from pydantic import Field, model_validator

from ..transforms.common.settings import Place, Rate, Settings

NemoPart = Literal["batch_norm", "scaled_input", "standardise_clips"]


class Architecture(Settings):
    encoder: Literal["lstm", "whisper", "conformer"] = Field(description="The kind of encoder.")
    width: int = Field(
        ge=8, le=4096, multiple_of=4, description="The size of the encoder's layers."
    )
    layers: int = Field(ge=1, le=64, description="The number of the encoder's layers.")
    heads: int = Field(4, ge=1, description="The number of attention heads.")
    stride: Literal[2, 4, 8] = Field(2, description="Feature frames of 10 ms per output frame.")
    kernel: int = Field(9, ge=1, le=63, description="Frames that a depthwise convolution spans.")
    subsampling_channels: int = Field(
        256, ge=1, description="Channels of the convolutions in front of a conformer."
    )
    subsampling: Literal["separable", "full"] = Field(
        "separable", description="Their kind: NeMo's `dw_striding`, or its `striding`."
    )
    expansion: int = Field(
        4, ge=1, le=16, description="How many times wider a conformer's feed-forward layers are."
    )
    nemo_style: bool = Field(
        False,
        description="Build the conformer as NeMo does, with batch norm, scaled input "
        "and each clip standardised by itself.",
    )
    batch_norm: bool | None = Field(None, description="Overrides that part of `nemo_style`.")
    scaled_input: bool | None = Field(None, description="The same; NeMo calls it `xscaling`.")
    standardise_clips: bool | None = Field(None, description="The same; NeMo's `per_feature`.")
    half_rate_layers: int = Field(
        0, ge=0, description="Whisper's top layers that run on pairs of frames, which is faster."
    )
    head_layers: int = Field(
        0, ge=0, le=8, description="Convolution blocks between the encoder and the CTC head."
    )

    def has(self, part: NemoPart) -> bool:
        chosen: bool | None = getattr(self, part)
        return self.nemo_style if chosen is None else chosen

    def is_like(self, other: "Architecture") -> bool:
        """Whether they build the same model, however that was said."""
        first, second = (
            shape.model_dump() | {part: shape.has(part) for part in get_args(NemoPart)}
            for shape in (self, other)
        )
        return first == second

    @property
    def weight_count(self) -> int:
        """Roughly: those of the encoder's layers."""
        per_layer = {"conformer": 8 + 4 * self.expansion, "whisper": 12, "lstm": 24}
        return per_layer[self.encoder] * self.layers * self.width**2

    @model_validator(mode="after")
    def _fits_together(self) -> "Architecture":
        if self.width % self.heads:
            raise ValueError(f"width ({self.width}) must be a multiple of heads ({self.heads})")
        if self.kernel % 2 == 0:
            raise ValueError("kernel must be odd")
        if self.half_rate_layers > self.layers:
            raise ValueError("half_rate_layers cannot be more than layers")
        if self.encoder == "whisper" and self.stride != 2:
            raise ValueError("Whisper's stride is 2")
        return self


class Pretrained(Settings):
    repository: str = Field(description="The Hugging Face repository of the weights.")
    revision: str = Field(description="The commit of that repository.")
    file: str | None = Field(None, description="Its .nemo file, if the weights are in one.")
    licence: str = Field(description="The licence of the weights, for the model card.")
    credit: str = Field(description="Who made the weights, for the model card.")
    download_mb: int = Field(description="The size of the download.")
    language: str | None = Field(
        None, description="The only language that the weights know, if they are not multilingual."
    )
    word_pieces: bool = Field(False, description="Use their tokenizer and CTC head too.")


class ModelSettings(Architecture):
    pretrained: Pretrained | None = Field(None, description="The download to start from.")
    weights: Place | None = Field(
        None, description="A folder with the pretrained files, in place of the download."
    )
    start_from: str | None = Field(
        None,
        description="What to fine-tune, in place of a preset: an earlier release, "
        "or a NeMo checkpoint as a file, a folder or a Hugging Face name.",
    )

    @property
    def transcribes_untrained(self) -> bool:
        """Whether the pretrained weights come with their own tokenizer and CTC head."""
        return bool(self.pretrained and self.pretrained.word_pieces)

    @property
    def architecture(self) -> Architecture:
        return Architecture(**self.model_dump(include=set(Architecture.model_fields)))


class TrainSettings(Settings):
    epochs: int | None = Field(
        None, ge=0, description="The most passes over train; 0 releases the starting weights."
    )
    minutes: float | None = Field(
        60, gt=0, description="The most time that training takes, with its scoring of dev."
    )
    seed: int = Field(
        0, ge=0, lt=2**31, description="Decides fresh weights, batches and augmentation."
    )
    device: Literal["auto", "cpu", "gpu"] = Field(
        "auto", description="What to train on; with gpu, a run that sees none stops."
    )
    batch_seconds: float = Field(40, gt=0, description="Seconds of audio in a batch.")
    max_clip_seconds: float = Field(
        30, gt=0, le=60, description="Longer clips are left out of train."
    )
    adapter_rank: int = Field(
        0,
        ge=0,
        le=256,
        description="The rank of the adapters that learn in place of the encoder; "
        "0 trains the encoder itself.",
    )
    frozen_layers: int | None = Field(
        None,
        ge=0,
        description="Use no adapters, freeze this many of the lowest layers, "
        "and train the others in full.",
    )
    adapter_learning_rate: float = Field(
        3.6e-3,
        gt=0,
        le=1,
        description="The peak learning rate of each adapter's second matrix; "
        "the first has a twelfth of it.",
    )
    learning_rate: float = Field(
        1e-3, gt=0, le=1, description="The peak learning rate of layers that are trained in full."
    )
    head_learning_rate: float = Field(
        1e-3, gt=0, le=1, description="The peak learning rate of the CTC head."
    )
    mark_learning_rate: float = Field(
        5e-3, gt=0, le=1, description="The same for capitals and punctuation, in the written style."
    )
    teacher_weight: float = Field(
        1,
        ge=0,
        le=100,
        description="How much a teacher's scores count beside the transcripts; "
        "with 0 it only labels audio.",
    )
    teacher_temperature: float = Field(
        1, ge=0.5, le=8, description="Above 1, a teacher's second choices count for more."
    )
    warmup_share: Rate = Field(
        0.08, lt=1, description="The share of training in which the rates rise to their peaks."
    )
    weight_decay: Rate = Field(0.01, description="AdamW's decay of the matrices that learn.")
    clip_norm: float = Field(5, gt=0, description="Longer gradients are scaled down to this norm.")
    dropout: Rate = Field(0, lt=1, description="The share of activations dropped in training.")
    precision: Literal["auto", "float32", "bfloat16"] = Field(
        "auto", description="Of matrix products; auto is the fastest that the hardware has."
    )
    xla: bool = Field(False, description="Compile the model with XLA, once for each shape.")
    dev_minutes: float = Field(20, gt=0, description="The most dev audio that is scored.")
    evaluations: int = Field(
        8, ge=1, description="How often dev is scored during training, if there is time."
    )
    checkpoint_seconds: float = Field(
        120, ge=0, description="The time between the checkpoints that a killed run resumes from."
    )

    @property
    def uses_adapters(self) -> bool:
        return self.adapter_rank > 0 and self.frozen_layers is None

    @model_validator(mode="after")
    def _ends(self) -> "TrainSettings":
        if self.epochs is None and self.minutes is None:
            raise ValueError("set epochs or minutes, so that training ends")
        return self
