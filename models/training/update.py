"""One optimiser step of CTC training, on any tf.distribute strategy."""

from dataclasses import dataclass, replace

import numpy as np
import tensorflow as tf
import tf_keras

from ...serving.vocabulary import Vocabulary
from ...transforms.front_end import FRAMES_PER_SECOND
from ..ctc_model import CtcModel
from ..encoders.layers import Mode
from ..encoders.weights import ADAPTER, Tuning
from ..settings import TrainSettings
from .batches import Batch, batch_signature
from .cores import InParts, parts_per_batch
from .ctc import ctc_losses
from .devices import int8_pays, matmul_dtype, on_gpu
from .distillation import LESSON_SIGNATURE, Distiller
from .marks import excusing_marks
from .teacher_scores import TeacherScores

_XLA_FRAME_MULTIPLE = 128  # XLA compiles once per shape
# The factor that starts at zero has far to go, and the random one needs only a nudge (LoRA+).
_DOWN_RATE_SHARE = 1 / 12


@dataclass(frozen=True)
class StepResult:
    loss: float  # per token
    gradient_norm: float
    non_finite: list[str]  # clips to blame; when there are any, the weights did not change


def tuning_for(settings: TrainSettings) -> Tuning:
    """How to build a model that will be trained with these settings."""
    rank = settings.adapter_rank if settings.uses_adapters else 0
    in_int8 = rank > 0 and settings.precision == "auto" and not settings.xla and int8_pays()
    return Tuning(settings.frozen_layers or 0, rank, matmul_dtype(settings.precision), in_int8)


class Updater:
    """Every worker is given the whole batch, and each replica takes its own rows."""

    def __init__(
        self,
        model: CtcModel,
        vocabulary: Vocabulary,
        settings: TrainSettings,
        strategy: tf.distribute.Strategy,
        teacher: TeacherScores | None = None,
    ) -> None:
        self._vocabulary = vocabulary
        self._model, self._settings, self._strategy = model, settings, strategy
        self.mode = Mode(matmul_dtype(settings.precision), on_gpu())
        self._forward = (
            tf.function(self._logits, jit_compile=True, autograph=False)
            if settings.xla
            else self._logits
        )
        with strategy.scope():
            self._distiller = Distiller(model, teacher, settings) if teacher else None
        self.own_weights = self._distiller.variables if self._distiller else {}
        by_rate: dict[float, list[tf.Variable]] = {}
        for name, variable in (model.trainable | self.own_weights).items():
            by_rate.setdefault(_peak_rate(name, settings), []).append(variable)
        with strategy.scope():
            self._rate_factor = tf.Variable(0.0, trainable=False)
            self._groups = [(self._adam(rate), group, rate) for rate, group in by_rate.items()]
        self.optimisers = [optimiser for optimiser, _, _ in self._groups]
        alone = strategy.num_replicas_in_sync == 1
        self.parts = parts_per_batch(settings, model.shape) if alone else 1
        self._in_parts = InParts(self.parts)
        signature = [*batch_signature(model.bins), tf.TensorSpec([]), tf.TensorSpec([], tf.int64)]
        signature += LESSON_SIGNATURE if teacher else ()
        self._gradients = tf.function(self._summed_gradients, signature, autograph=False)
        self._join = tf.function(self._clipped_sum, autograph=False)
        self._apply = tf.function(self._decay_and_apply, autograph=False)

    def _adam(self, peak_rate: float) -> tf_keras.optimizers.legacy.Adam:
        # Only this Adam has a fused kernel. With our own decay, it updates whole matrices
        # 2.1 times as fast as tf_keras's AdamW on a CPU, and adapters 1.6 times.
        return tf_keras.optimizers.legacy.Adam(lambda: peak_rate * self._rate_factor, beta_2=0.98)

    def step(self, batch: Batch, rate_factor: float, seed: int) -> StepResult:
        seconds = batch.lengths.sum() / FRAMES_PER_SECOND  # what a batch of non-speech counts as
        tokens = float((batch.labels[:, 0] >= 0).sum() or max(seconds, 1))

        def learn(number: int, part: Batch) -> list[tf.Tensor]:
            features = part.features
            if self._settings.xla:
                padding = -features.shape[1] % _XLA_FRAME_MULTIPLE
                features = np.pad(features, [(0, 0), (0, padding), (0, 0)])
            inputs = features, part.lengths, part.labels, tokens, seed + number, *part.lesson
            return list(self._gradients(*inputs))

        parts = self._in_parts.map(learn, batch)
        losses = np.concatenate([part.pop() for part in parts])
        gradients, norm = self._join(parts)
        norm = float(norm)
        if not np.isfinite([norm, *losses]).all():
            blamed = [batch.ids[row] for row in np.flatnonzero(~np.isfinite(losses))]
            return StepResult(np.nan, norm, blamed or batch.ids)
        self._rate_factor.assign(rate_factor)
        self._apply(gradients)
        return StepResult(float(losses.sum() / tokens), norm, [])

    def _logits(
        self, features: tf.Tensor, lengths: tf.Tensor, seed: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        mode = replace(self.mode, dropout=self._settings.dropout, seed=seed)
        return self._model.logits_and_encoding(features, lengths, mode, centred=True)

    def _summed_gradients(self, *batch: tf.Tensor) -> list[tf.Tensor]:
        """Over the replicas. The last tensor is each clip's loss."""
        shares = self._strategy.run(self._replica_gradients, batch)
        return [self._strategy.reduce("SUM", share, axis=None) for share in shares]

    def _clipped_sum(self, parts: list[list[tf.Tensor]]) -> tuple[list[tf.Tensor], tf.Tensor]:
        sums = [tf.add_n(gradients) for gradients in zip(*parts, strict=True)]
        gradients, norm = tf.clip_by_global_norm(sums, self._settings.clip_norm)
        return gradients, norm

    def _replica_gradients(self, *batch: tf.Tensor) -> list[tf.Tensor]:
        features, lengths, labels, tokens, seed, *lesson = batch
        context, clips = tf.distribute.get_replica_context(), tf.shape(lengths)[0]
        replica, replicas = (
            tf.cast(context.replica_id_in_sync_group, tf.int32),
            context.num_replicas_in_sync,
        )
        # A replica with no row of its own repeats one, which then counts for nothing.
        rows = tf.range(replica, tf.maximum(clips, replica + 1), replicas)
        counts, rows = tf.cast(rows < clips, tf.float32), rows % clips
        features, lengths, labels = (tf.gather(x, rows) for x in (features, lengths, labels))

        variables = [v for _, group, _ in self._groups for v in group]
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(variables)
            logits, encoded = self._forward(features, lengths, seed + tf.cast(replica, tf.int64))
            excused = excusing_marks(logits, labels, self._vocabulary)
            losses = counts * ctc_losses(excused, self._model.output_frames(lengths), labels)
            loss = tf.reduce_sum(losses) / tokens
            if self._distiller:
                lesson = [tf.gather(values, rows) for values in lesson]
                loss += self._distiller.loss(encoded, lesson, counts, self.mode) / tokens
        finite = tf.reduce_all(tf.math.is_finite(logits), [1, 2])
        placed = tf.scatter_nd(rows[:, tf.newaxis], tf.where(finite, losses, np.nan), [clips])
        return [*tape.gradient(loss, variables), placed]

    def _decay_and_apply(self, gradients: list[tf.Tensor]) -> None:
        for _, variables, rate in self._groups:
            share = self._settings.weight_decay * rate * self._rate_factor
            for matrix in (v for v in variables if v.shape.rank > 1):
                self._strategy.extended.update(matrix, _shrink, [share])
        self._strategy.run(self._apply_on_replica, [gradients])

    def _apply_on_replica(self, gradients: list[tf.Tensor]) -> None:
        remaining = iter(gradients)
        for optimiser, variables, _ in self._groups:
            pairs = [(next(remaining), variable) for variable in variables]
            optimiser.apply_gradients(pairs, experimental_aggregate_gradients=False)


def _peak_rate(name: str, settings: TrainSettings) -> float:
    if ADAPTER in name:
        return settings.adapter_learning_rate * (_DOWN_RATE_SHARE if name.endswith("down") else 1)
    if name.startswith("mark_head."):
        return settings.mark_learning_rate
    return settings.learning_rate if name.startswith("encoder.") else settings.head_learning_rate


def _shrink(matrix: tf.Variable, share: tf.Tensor) -> None:
    matrix.assign_sub(share * matrix)
