import json
import os
import subprocess
import sys
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf
import toy_training
from commands import free_port
from hypothesis import given
from hypothesis import strategies as st
from tiny_models import VOCABULARY, tiny
from toy_training import CLIPS, clip, features, train

from wergate.models.settings import TrainSettings
from wergate.models.training.batches import TrainingData, group_by_length
from wergate.models.training.update import Updater, tuning_for
from wergate.pipeline.config import load_config
from wergate.transforms.common.errors import InputError


def changed(before, after):
    return {name for name in before if not np.array_equal(before[name], after[name])}


def untrained():
    return tiny("whisper")[1].values()


def test_the_seed_decides_the_model_even_across_a_kill(tmp_path):
    calls = count()

    def dies(clips, rng):
        if next(calls) == 4:
            raise KeyboardInterrupt
        return features(clips, rng)

    settings = {"dropout": 0.1, "checkpoint_seconds": 0}
    whole_state, whole = train(tmp_path / "whole", **settings)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "killed", dies, **settings)
    state, resumed = train(tmp_path / "killed", dies, **settings)
    assert next(calls) == whole_state.step + 2  # each step once, the dev batch, and the kill
    assert (state.step, changed(whole, resumed)) == (whole_state.step, set())
    assert changed(whole, train(tmp_path / "other", seed=1, **settings)[1])


def test_a_non_finite_loss_names_its_clip_and_spares_the_weights(tmp_path):
    def poisoned(clips, rng):
        pairs = zip(clips, features(clips, rng), strict=True)
        return [values * np.nan if each.id == "clip7" else values for each, values in pairs]

    state, weights = train(tmp_path, poisoned, frozen_layers=1)
    assert state.skipped_clips == ["clip7"]
    assert all(np.isfinite(value).all() for value in weights.values())
    trained = changed(untrained(), weights)
    assert "encoder.layers.1.fc1.weight" in trained
    assert not {"encoder.layers.0.fc1.weight", "encoder.conv1.weight"} & trained


def test_the_starting_weights_win_when_training_harms(tmp_path):
    def dev_worsens(clips, rng):
        return [x * (1 if rng or not next(evaluations) else np.nan) for x in features(clips, rng)]

    evaluations = (n // 3 for n in count())
    state, weights = train(tmp_path, dev_worsens, start_competes=True)
    assert (state.best["step"], changed(untrained(), weights)) == (0, set())


def test_training_that_diverges_keeps_its_best_weights_or_says_what_to_do(tmp_path):
    def overflows(clips, rng):
        return [values * (np.inf if rng else 1) for values in features(clips, rng)]

    state, weights = train(tmp_path, overflows, start_competes=True, epochs=99)
    assert (state.step, changed(untrained(), weights)) == (19, set())
    with pytest.raises(InputError, match="Lower train"):
        train(tmp_path, overflows, epochs=99)


def test_a_time_budget_ends_training_with_xla_and_bfloat16(tmp_path):
    state, weights = train(tmp_path, epochs=None, minutes=0.001, xla=True, precision="bfloat16")
    assert state.step >= 1
    assert changed(untrained(), weights)


def test_progress_follows_the_clock_from_the_start_when_the_epochs_will_not_fit(
    tmp_path, monkeypatch
):
    clock, shares = SimpleNamespace(monotonic=count().__next__), []
    monkeypatch.setattr("wergate.models.training.loop.time", clock)
    monkeypatch.setattr(
        "wergate.transforms.common.progress.update", lambda done, *_: shares.append(done)
    )
    train(tmp_path, epochs=10_000, minutes=1, warmup_share=0.5)
    assert shares[-1] == 1
    assert np.diff(shares).max() < 0.15


def test_two_workers_make_the_update_of_one(tmp_path):
    cluster = {"worker": [f"127.0.0.1:{free_port()}" for _ in range(2)]}
    workers = []
    for n in range(2):
        config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": n}})
        command = [sys.executable, toy_training.__file__, tmp_path / f"{n}.npz"]
        workers.append(subprocess.Popen(command, env={**os.environ, "TF_CONFIG": config}))
    try:
        alone = train(tmp_path)[1]
        assert [worker.wait(240) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()
    first, second = (dict(np.load(tmp_path / f"{n}.npz")) for n in range(2))
    assert not changed(first, second)
    for name, start in untrained().items():
        np.testing.assert_allclose(first[name] - start, alone[name] - start, atol=2e-5)


def test_cores_that_share_a_batch_make_the_update_of_one(tmp_path, monkeypatch):
    def with_cores(count):
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(count))
        return train(tmp_path / str(count), adapter_rank=2, batch_seconds=99, epochs=3)

    (state, alone), (shared_state, shared) = with_cores(1), with_cores(4)
    assert shared_state.evaluations == [pytest.approx(state.evaluations[0], rel=1e-4)]
    assert changed(untrained(), shared)
    for name, start in untrained().items():
        np.testing.assert_allclose(shared[name] - start, alone[name] - start, atol=2e-5)


@given(st.lists(st.floats(0.1, 30), min_size=1, max_size=60), st.integers(1, 4))
def test_an_epoch_holds_every_clip_once_in_batches_of_equal_parts(durations, parts):
    clips = [clip(n, "a", duration=d) for n, d in enumerate(durations)]
    groups = group_by_length(clips, 40, np.random.default_rng(0), parts)
    assert sum(len(group) % parts > 0 for group in groups) <= 1
    assert sorted(each.audio_hash for group in groups for each in group) == list(range(len(clips)))


@pytest.mark.parametrize(
    ("texts", "words"),
    [(["bad", "zap", "", "fade " * 40], 42), (["zap"], 1), ([""], 0)],
    ids=["some that have no labels", "none that can be spelt", "only non-speech"],
)
def test_no_dev_clip_ends_a_run(tmp_path, texts, words):
    dev = [clip(n, text) for n, text in enumerate(texts)]
    state, weights = train(tmp_path, dev=dev, start_competes=not words, epochs=1)
    assert state.best["step"] == state.step
    assert changed(untrained(), weights)
    assert state.best["wer"] >= 0.9 * bool(words)  # what cannot be spelt is still counted
    json.dumps(state.evaluations, allow_nan=False)


def test_parakeet_trains_adapters_unless_a_config_freezes_layers():
    def learning(**train):
        settings = load_config({"data": "a", "output": "b", "train": train}).train
        names = tiny("parakeet", tuning_for(settings))[1].trainable
        return {name for name in names if name.startswith("encoder.layers.")}

    assert all(".adapter." in name for name in learning())
    assert {name.split(".")[2] for name in learning()} == {"0", "1"}
    whole = tiny("parakeet")[1].trainable
    assert learning(frozen_layers=1) == {n for n in whole if n.startswith("encoder.layers.1.")}


def test_an_adapters_first_matrix_learns_at_a_twelfth_of_the_rate():
    settings = TrainSettings(adapter_rank=2, weight_decay=0, precision="float32")
    model = tiny("whisper", tuning_for(settings))[1]
    pair = [model.trainable[f"encoder.layers.0.fc1.adapter.{side}"] for side in ("down", "up")]
    pair[1].assign(tf.ones_like(pair[1]))  # at zero, it passes no gradient on
    before = [factor.numpy() for factor in pair]
    batch = TrainingData(CLIPS, [], features, VOCABULARY, "en").batch(CLIPS, None, 2)
    Updater(model, VOCABULARY, settings, tf.distribute.get_strategy()).step(batch, 1, 0)
    moved = [np.abs(now.numpy() - old).max() for now, old in zip(pair, before, strict=True)]
    assert moved == pytest.approx([3e-4, 3.6e-3], rel=0.01)  # Adam's first step is its rate
