import os

import numpy as np
import pytest

from wergate.components.corpus.clip import Clip
from wergate.pipeline.config import load_config
from wergate.pipeline.estimate import Speech, describe, expected_seconds
from wergate.transforms.audio import to_wav


def expected(tmp_path, clips=300, speed=1, **settings):
    config = load_config({"data": "corpus", "output": str(tmp_path)}, settings)
    corpus = [Clip("a", "a.wav", "a", split=name, end=9) for name in ("train", "dev", "test")]
    return expected_seconds(config, corpus * clips, speed)


def test_lengths_come_from_the_list_or_the_file_or_else_the_text(tmp_path):
    (tmp_path / "a.wav").write_bytes(to_wav(np.zeros(48_000)))
    os.mkfifo(tmp_path / "pipe")
    cut, whole = Clip("a", "gone.wav", "", start=1, end=3), Clip("b", str(tmp_path / "a.wav"), "")
    unreadable = Clip("c", str(tmp_path / "pipe"), "x" * 70)
    assert [Speech.of([clip] * 100).seconds for clip in (cut, whole, unreadable)] == [200, 300, 500]
    assert Speech.of([]) == Speech(0, 0)


def test_short_clips_cost_their_padding_too():
    heard = [Speech(clips, 100).padded_seconds for clips in (200, 10)]
    assert heard == pytest.approx([220, 100])


def test_more_speech_a_larger_model_and_a_slower_machine_take_longer(tmp_path):
    usual = expected(tmp_path, **{"train.epochs": 0})
    slower = expected(tmp_path, speed=0.5, **{"train.epochs": 0})
    assert slower == pytest.approx({step: 2 * seconds for step, seconds in usual.items()})
    assert expected(tmp_path, 900, **{"train.epochs": 0})["Evaluator"] > 2 * usual["Evaluator"]
    assert expected(tmp_path, preset="lstm")["Exporter"] < usual["Exporter"] / 2


def test_training_ends_by_its_epochs_or_its_minutes(tmp_path):
    def training(epochs):
        return expected(tmp_path, **{"train.epochs": epochs, "train.minutes": 600})["Trainer"]

    assert training(0) < training(1) < training(10_000) == training(None) == 36_000


def test_only_english_takes_time_to_rehearse(tmp_path):
    def training(language, share):
        settings = {"preset": "lstm", "train.epochs": 1, "augment.general_speech": share}
        return expected(tmp_path, language=language, **settings)["Trainer"]

    assert training("de", 0.5) == training("de", 0) == training("en", 0) < training("en", 0.5)


def test_a_teacher_takes_time_for_the_clips_that_it_hears(tmp_path, release):
    def teaching(clips, weight):
        settings = {"teacher": str(release), "train.teacher_weight": weight}
        return expected(tmp_path, clips, **settings)["Teacher"]

    assert teaching(300, 0) == teaching(900, 0) < teaching(300, 1) < teaching(900, 1)
    assert "Teacher" not in expected(tmp_path)


def test_times_are_rounded():
    said = describe({"A": 2, "B": 130, "C": 9_000})
    assert said == "Expect about 2.5 h if nothing is cached: A 10 s, B 2 min, C 2.5 h."
