"""The training loop: steps, dev scores, the best weights, and resuming."""

import math
import time
from collections.abc import Iterator
from itertools import count, islice

import numpy as np
import tensorflow as tf

from ...transforms.common import progress
from ...transforms.common.errors import InputError
from ..ctc_model import CtcModel
from ..settings import TrainSettings
from .batches import Batch, TrainingData, Utterance, group_by_length, prefetched
from .checkpoint import Checkpoints, TrainingState
from .choosing import NOT_FINITE, newest_wins
from .dev_scoring import DevScorer
from .devices import has_workers, is_chief
from .schedule import Schedule, rate_factor
from .update import StepResult, Updater

_LOG_EVERY_STEPS = 10
_MAX_FAILURES_IN_A_ROW = 20


class Training:
    def __init__(
        self,
        model: CtcModel,
        data: TrainingData,
        settings: TrainSettings,
        checkpoint_folder: str,
        strategy: tf.distribute.Strategy,
    ) -> None:
        self._data, self._settings, self._strategy = data, settings, strategy
        self._stride = model.shape.stride
        self._updater = Updater(model, data.vocabulary, settings, strategy, data.teacher)
        self._scorer = DevScorer(
            model, data, settings.batch_seconds, self._updater.mode, self._updater.parts
        )
        audio = (sum(clip.duration for clip in clips) for clips in (data.of_epoch(0), data.dev))
        self._schedule = Schedule(settings, *audio)
        self._weights = list(model.trainable.values())
        with tf.device("CPU:0"):
            self._best = [tf.Variable(weight.numpy(), trainable=False) for weight in self._weights]
        self._checkpoints = Checkpoints(
            checkpoint_folder,
            weights=self._weights,
            best=self._best,
            optimisers=self._updater.optimisers,
            of_updater=list(self._updater.own_weights.values()),
        )
        self._state = self._checkpoints.restore()
        self._tick = time.monotonic()

    def run(self, start_competes: bool) -> TrainingState:
        """Train, and leave the weights that did best on dev in the model."""
        state, settings = self._state, self._settings
        self._tick = saved_at = time.monotonic()
        if state.step:
            progress.note(f"Resuming training at step {state.step}.")
            self._log_history()
        elif start_competes:
            progress.update(0, 1, "scoring the starting weights")
            self._evaluate()
        first_step, failures, recent = state.step, 0, list[StepResult]()
        done = self._share_done() if state.step else 0
        for epoch, number, clips, batch in prefetched(self._with_batch, self._groups()):
            if done >= 1:
                break
            waited = self._lap()
            seed = (settings.seed << 32) + 1024 * state.step
            result = self._updater.step(batch, rate_factor(done, settings.warmup_share), seed)
            state.waiting_seconds += waited
            state.stepping_seconds += (waited + self._lap()) * (state.step > first_step)
            failures = failures + 1 if result.non_finite else 0
            self._record(result, recent)
            if failures == _MAX_FAILURES_IN_A_ROW:
                self._give_up()
                break

            state.step, state.epoch, state.batches_in_epoch = state.step + 1, epoch, number + 1
            state.audio_seconds += sum(clip.duration for clip in clips)
            state.frames += int(batch.lengths.sum())
            state.padded_frames += math.prod(batch.features.shape[:2])
            before, done = done, max(done, self._share_done())
            if self._schedule.scores_between(before, done, state):
                self._evaluate()
            due = time.monotonic() - saved_at > settings.checkpoint_seconds
            if due and is_chief(self._strategy):
                self._checkpoints.save(state)
                self._lap()
                saved_at = time.monotonic()
            # The rate may ignore the clock while it warms up, but the time that is left cannot.
            shown = max(done, self._schedule.share_by_time(state))
            progress.update(min(shown, 1), 1, self._status())
        self._evaluate()
        for weight, best in zip(self._weights, self._best, strict=True):
            weight.assign(best)
        return state

    def _lap(self) -> float:
        """Count the time since the last call as used, and give it."""
        before, self._tick = self._tick, time.monotonic()
        self._state.seconds += self._tick - before
        return self._tick - before

    def _share_done(self) -> float:
        by_time = self._schedule.share_by_time(self._state)
        if self._settings.minutes and has_workers(self._strategy):  # they must agree when to stop
            clocks = self._strategy.run(lambda: tf.constant(by_time, tf.float32))
            by_time = float(self._strategy.reduce("MEAN", clocks, axis=None))
        return self._schedule.share_done(self._schedule.share_by_audio(self._state), by_time)

    def _groups(self) -> Iterator[tuple[int, int, list[Utterance]]]:
        settings, first, skip = self._settings, self._state.epoch, self._state.batches_in_epoch
        for epoch in islice(count(), first, settings.epochs):
            rng = np.random.default_rng([settings.seed, epoch])
            clips, parts = self._data.of_epoch(epoch), self._updater.parts
            groups = enumerate(group_by_length(clips, settings.batch_seconds, rng, parts))
            for number, group in islice(groups, skip if epoch == first else 0, None):
                yield epoch, number, group

    def _with_batch(
        self, group: tuple[int, int, list[Utterance]]
    ) -> tuple[int, int, list[Utterance], Batch]:
        epoch, number, clips = group
        rng = np.random.default_rng([self._settings.seed, epoch, number, 1])
        return *group, self._data.batch(clips, rng, self._stride)

    def _record(self, result: StepResult, recent: list[StepResult]) -> None:
        state = self._state
        if result.non_finite:
            names = ", ".join(result.non_finite)
            state.skipped_clips = sorted({*state.skipped_clips, *result.non_finite})
            progress.note(f"Skipped a batch whose loss is not finite, because of: {names}.")
            return
        recent.append(result)
        if len(recent) == _LOG_EVERY_STEPS or not state.losses:
            loss, norm = np.mean([(step.loss, step.gradient_norm) for step in recent], axis=0)
            state.losses.append({"step": state.step, "loss": loss, "gradient_norm": norm})
            _log("train", state.losses[-1])
            recent.clear()

    def _give_up(self) -> None:
        advice = (
            f"The loss was not finite {_MAX_FAILURES_IN_A_ROW} times in a row. Lower "
            "train.learning_rate and train.head_learning_rate, or set train.precision=float32."
        )
        if self._state.best is None:
            raise InputError(advice)
        progress.note(f"{advice} Training ends here, with its best weights so far.")

    def _evaluate(self) -> None:
        state = self._state
        errors, marks, loss, state.dev_batches = self._scorer.score(
            state.dev_batches, self._schedule.longest_scoring
        )
        words, characters = max(errors.words, 1), max(errors.characters, 1)
        score = {
            "step": state.step,
            "wer": errors.word_errors / words,
            "cer": errors.character_errors / characters,
            "loss": float(np.nan_to_num(loss / characters, nan=NOT_FINITE, posinf=NOT_FINITE)),
        }
        if self._data.vocabulary.marks:
            score["mark_penalty"] = marks / words
        state.evaluations.append(score)
        _log("dev", score)
        # Where dev cannot tell weights apart, as when it has no words, the later ones win.
        if (
            state.best is None
            or not errors.words
            or newest_wins(state.evaluations, state.best, words)
        ):
            state.best = score
            for kept, weight in zip(self._best, self._weights, strict=True):
                kept.assign(weight)
        state.scoring_seconds += self._lap()

    def _log_history(self) -> None:
        for split, points in (("train", self._state.losses), ("dev", self._state.evaluations)):
            for point in points:
                _log(split, point)

    def _status(self) -> str:
        state = self._state
        parts = [f"epoch {state.epoch + 1}"]
        parts += [f"loss {point['loss']:.2f}" for point in state.losses[-1:]]
        parts += [f"dev WER {point['wer']:.1%}" for point in state.evaluations[-1:]]
        if len(state.evaluations) > 1 and state.evaluations[0]["step"] == 0:
            parts[-1] += f" (from {state.evaluations[0]['wer']:.1%} at the start)"
        return ", ".join(parts)


def _log(split: str, point: dict[str, float]) -> None:
    for name, value in point.items():
        if name != "step":
            tf.summary.scalar(f"{split}/{name}", value, step=int(point["step"]))
