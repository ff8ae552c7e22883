from collections import Counter
from contextlib import closing
from string import ascii_lowercase
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf
import tones
from toy_training import clip

from wergate.components.corpus.training_data import ExampleStore, _non_speech_beside
from wergate.models.training.batches import Rehearsal
from wergate.serving.vocabulary import Vocabulary
from wergate.transforms import keys
from wergate.transforms.audio import SAMPLE_RATE, from_pcm16, to_pcm16
from wergate.transforms.augment_settings import Augmentation
from wergate.transforms.front_end import HOP_SAMPLES, FrontEnd
from wergate.transforms.general_speech import GENERAL_SECONDS


def loudness(audio):
    """In place of log-mels: each frame's level."""
    hops = (from_pcm16(pcm)[: len(pcm) // 2 // HOP_SAMPLES * HOP_SAMPLES] for pcm in audio)
    levels = (each.reshape(-1, HOP_SAMPLES).std(1, keepdims=True) for each in hops)
    return [tf.io.serialize_tensor(level.astype("f2")).numpy() for level in levels]


def store_of(samples, folder, **augment):
    example = tf.train.Example()
    features = example.features.feature
    for key in (keys.ID, keys.SPEAKER, keys.TEXT, keys.WRITTEN):
        features[key].bytes_list.value.append(b"a")
    features[keys.AUDIO].bytes_list.value.append(to_pcm16(samples))
    features[keys.DURATION].float_list.value.append(len(samples) / SAMPLE_RATE)
    features[keys.AUDIO_HASH].int64_list.value.append(1)
    with tf.io.TFRecordWriter(path := str(folder / "examples")) as writer:
        writer.write(example.SerializeToString())
    settings = Augmentation(trim=1, frequency_masks=0, time_mask_share=0, noise=0, **augment)
    graph = SimpleNamespace(features=loudness, mean=0, std=1)
    return closing(ExampleStore([path], [path], graph, settings, FrontEnd()))


@pytest.mark.parametrize("speed", [0, 1])
def test_trimming_cuts_the_silence_and_keeps_a_quiet_second_speaker(tmp_path, speed):
    hush = np.zeros(SAMPLE_RATE, "f4")
    speech = [tones.speak("bad face cab"), hush, tones.speak("fed ace dab bead") / 30]
    samples = np.concatenate([hush, *speech, hush])
    samples += np.random.default_rng(0).normal(0, 1e-4, len(samples))
    with store_of(samples, tmp_path, speed=speed) as store:
        [whole] = store.features(np.asarray, store.dev, None)
        [trimmed] = store.features(np.asarray, store.train, np.random.default_rng(0))
    assert len(whole) == store.dev[0].frames == len(samples) // HOP_SAMPLES
    assert 100 < len(whole) - store.train[0].frames < 240
    # The tones are all there, and take up more of what is left.
    share = np.count_nonzero(whole > 0.002) / store.train[0].frames
    assert np.mean(trimmed > 0.002) == pytest.approx(share, abs=0.015)
    assert max(trimmed[0], trimmed[-1]) < 0.002


@pytest.mark.parametrize("speed", [0, 1])
def test_non_speech_is_as_long_as_the_speech_and_new_in_every_batch(tmp_path, speed):
    with store_of(np.pad(tones.speak("bad"), SAMPLE_RATE), tmp_path, speed=speed) as store:
        [speech], [noise] = store.train, store.non_speech
        [first], [second, _] = (
            store.features(np.asarray, clips, np.random.default_rng(seed))
            for seed, clips in enumerate([[noise], [noise, speech]])
        )
    assert (noise.text, len(first), len(second)) == ("", speech.frames, speech.frames)
    assert not np.array_equal(first, second)


def test_non_speech_is_a_share_of_the_clips_and_not_all_as_short_as_single_words():
    def lengths(seconds, share):
        clips = [clip(n, "a", duration=seconds) for n in range(40)]
        return [each.duration for each in _non_speech_beside(clips, share)]

    assert (lengths(9, 0.1), lengths(0.5, 0.1), lengths(9, 0)) == ([9] * 4, [0.5, 4] * 2, [])


def test_silence_that_is_added_on_purpose_is_not_trimmed(tmp_path):
    with store_of(np.pad(tones.speak("bad"), 2 * SAMPLE_RATE), tmp_path, silence=1) as store:
        [features] = store.features(np.asarray, store.train, np.random.default_rng(0))
    assert len(features) >= store.dev[0].frames


def test_general_speech_is_trained_on_like_the_clips_beside_it(tmp_path):
    with store_of(np.tile(tones.speak("bad face cab"), 3), tmp_path) as store:
        general = store.add_general_speech(Vocabulary.of_characters(ascii_lowercase + "'"))
        own, last = store.features(np.asarray, [*store.dev, general[-1]], None)
        [altered] = store.features(np.asarray, general[-1:], np.random.default_rng(0))
    assert (len(own), len(last)) == (store.dev[0].frames, general[-1].frames)
    np.testing.assert_equal(altered, last)
    assert last.max() > 0.01
    assert sum(each.duration for each in general) == pytest.approx(GENERAL_SECONDS, rel=0.05)
    assert all(1.5 < len(each.text.split()) / each.duration < 5 for each in general)


def test_general_speech_leaves_out_what_the_model_cannot_spell(tmp_path):
    with store_of(tones.speak("bad face cab"), tmp_path) as store:
        some = store.add_general_speech(Vocabulary.of_characters(ascii_lowercase[:-2]))
        none = store.add_general_speech(Vocabulary.of_characters("abc"))
    assert some
    assert set("".join(each.text for each in some)) <= {" ", *ascii_lowercase[:-2]}
    assert Rehearsal.beside(store.train, none, 0.5, repeats=True).of_epoch(1) == []


@pytest.mark.parametrize(
    ("seconds", "repeats", "count"),
    [(1, True, 1), (100, True, 2), (1000, True, 20), (100, False, 2), (1000, False, 7)],
)
def test_each_epoch_rehearses_its_share_and_all_clips_get_their_turn(seconds, repeats, count):
    general = [clip(n, "a", duration=5) for n in range(7)]
    rehearsal = Rehearsal.beside([clip(9, "b", duration=seconds)], general, 0.1, repeats=repeats)
    epochs = [rehearsal.of_epoch(epoch) for epoch in range(7)]
    assert {len(epoch) for epoch in epochs} == {count}
    assert Counter(each.audio_hash for epoch in epochs for each in epoch) == dict.fromkeys(
        range(7), count
    )
