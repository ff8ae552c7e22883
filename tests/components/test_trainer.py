"""The Trainer's job on a tiny parakeet with word pieces, from examples to a transcript."""

import json
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf
import tones
from safetensors.numpy import load_file, save_file

from wergate.components.teaching.identity import Teaching
from wergate.components.training import job as training_job
from wergate.components.training.job import TrainerPlan, TrainingJob
from wergate.models.ctc_model import CtcModel
from wergate.models.export import writing
from wergate.models.export.lite.converting import export_tflite
from wergate.models.export.saved_model import SavedModel
from wergate.models.export.starting_model import StartingModel
from wergate.models.trained_model import TrainedModel
from wergate.models.training.teacher_scores import likeliest, write_scores
from wergate.models.weights.starting_weights import starting_weights
from wergate.pipeline.config import load_config
from wergate.serving.recognizer import Recognizer
from wergate.serving.release import TFLITE_FILE, TRAINED_ON_FILE, TRAINING_FILE
from wergate.transforms import keys
from wergate.transforms.audio import SAMPLE_RATE
from wergate.transforms.common.errors import InputError
from wergate.transforms.log_mel import condition, log_mel, standardise
from wergate.transforms.text import normalise

MERGES = [["▁", "b"], ["a", "d"], ["▁b", "ad"], ["▁", "f"], ["c", "e"], ["▁", "c"]]
PIECES = ["<unk>", "▁", *"abcdef", *map("".join, MERGES)]
TEXTS = ["bad face", "cab bad", "face cab", "bad", "face bad cab", "cab"]
SHAPE = {"width": 32, "layers": 1, "heads": 2, "subsampling_channels": 8, "kernel": 3}
TRAIN = {"epochs": 240, "adapter_rank": 8, "frozen_layers": None, "evaluations": 1,
         "adapter_learning_rate": 0.01, "head_learning_rate": 0.01}  # fmt: skip
GRAPH = SimpleNamespace(mean=np.full(80, -8, "f4"), std=np.full(80, 3, "f4"), characters=list)


def write_examples(path, texts, front_end, name="clip"):
    with tf.io.TFRecordWriter(str(path)) as writer:
        for number, text in enumerate(texts):
            samples, example = tones.speak(text, number), tf.train.Example()
            values = standardise(log_mel(condition(samples)[0], front_end), GRAPH.mean, GRAPH.std)
            features = example.features.feature
            packed = tf.io.serialize_tensor(tf.cast(values, tf.float16)).numpy()
            features[keys.FEATURES].bytes_list.value.append(packed)
            about = {keys.ID: f"{name}{number}", keys.SPEAKER: "s", keys.TEXT: normalise(text)}
            written = text.upper() if text.islower() else text
            for key, value in {**about, keys.WRITTEN: written}.items():
                features[key].bytes_list.value.append(value.encode())
            features[keys.DURATION].float_list.value.append(len(samples) / SAMPLE_RATE)
            features[keys.AUDIO_HASH].int64_list.value.append(number)
            writer.write(example.SerializeToString())
    return [str(path)]


def run(job, artifact, **changes):
    """Run as TFX would, into a new artifact beside the earlier ones."""
    folder = artifact / "Format-Serving"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training_job, "TransformGraph", lambda _: GRAPH)
        patch.setattr(tf.config.experimental, "enable_op_determinism", lambda: None)  # is global
        replace(job, model_uri=str(folder), **changes).run()
    return folder


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    root = tmp_path_factory.mktemp("word pieces")
    settings = {"model": {**SHAPE, "weights": root}, "train": TRAIN}
    off = dict.fromkeys(["frequency_masks", "frequency_warp_bins", "time_mask_share"], 0)
    off |= dict.fromkeys(["noise", "non_speech", "general_speech"], 0)
    plain = {"augment": {**off, "tempo": [1, 1]}}
    config = load_config({"data": "a", "output": "b", **settings, **plain})
    vocabulary = {piece: number for number, piece in enumerate(PIECES)}
    (root / "tokenizer.json").write_text(
        json.dumps({"model": {"vocab": vocabulary, "merges": MERGES}})
    )
    save_file(CtcModel(config.model, 80, len(PIECES) + 1).values(), root / "model.safetensors")
    sections = {name: getattr(config, name) for name in ("model", "train", "augment", "front_end")}
    plan = TrainerPlan(**sections, language="en", checkpoints=str(root / "state"), fingerprint="1")
    examples = write_examples(root / "examples", TEXTS, config.front_end)
    job = TrainingJob(plan, examples, examples, "graph", "", str(root / "logs"))
    return SimpleNamespace(root=root, job=job, plan=plan, folder=run(job, root / "model/1"))


def changed_plan(plan, section, **changes):
    return plan.model_copy(update={section: getattr(plan, section).model_copy(update=changes)})


def test_word_pieces_go_from_adapters_to_a_transcript_and_a_new_start(trained, tmp_path):
    def transcripts(recognizer):
        return [recognizer.transcribe(tones.speak(t, n)).text for n, t in enumerate(TEXTS)]

    release, plan = tmp_path / "release", trained.plan
    writing.export_saved_model(trained.folder, release)
    export_tflite(trained.folder, release)
    assert transcripts(Recognizer(release / TFLITE_FILE, threads=1)) == TEXTS
    start = StartingModel(plan.model, plan.front_end, "en")
    assert transcripts(Recognizer(None, acoustic_model=start)) != TEXTS

    shutil.copy(trained.folder / TRAINED_ON_FILE, release)
    plan = changed_plan(changed_plan(plan, "model", start_from=str(release)), "train", epochs=1)
    again = run(trained.job, tmp_path / "model/1", plan=plan)
    assert json.loads((again / TRAINING_FILE).read_text())["evaluations"][0]["wer"] == 0


def test_word_pieces_learn_marks_and_give_them_up_again(trained, tmp_path):
    texts, release = ["Bad, face.", "Cab bad.", "Face, cab. Bad.", "Bad."], tmp_path / "release"
    examples = write_examples(tmp_path / "examples", texts, trained.plan.front_end)
    plan = changed_plan(trained.plan, "text", style="written")
    files = {"train_files": examples, "dev_files": examples}
    folder = run(trained.job, tmp_path / "model/1", plan=plan, **files)
    writing.export_saved_model(folder, release)
    model = SavedModel(release)
    recognizer, clips = Recognizer(None, acoustic_model=model), map(tones.speak, texts, range(4))
    for text, samples in zip(texts, clips, strict=True):
        assert recognizer.transcribe(samples).text == model.transcript(samples) == text

    shutil.copy(folder / TRAINED_ON_FILE, release)
    again = changed_plan(changed_plan(plan, "model", start_from=str(release)), "train", epochs=0)
    back = run(trained.job, tmp_path / "2", plan=changed_plan(again, "text", style="spoken"))
    written, spoken = TrainedModel.load(folder), TrainedModel.load(back)
    assert written.card.vocabulary.marks == ("<capital>", ",", ".")
    assert spoken.card.vocabulary == written.card.vocabulary.with_marks([], "en")
    assert (written.card.format, spoken.card.format) == (2, 1)
    old = written.model.values()
    np.testing.assert_equal(spoken.model.values()["ctc_head.weight"], old["ctc_head.weight"])

    source = starting_weights(again.model, GRAPH.mean, GRAPH.std, marks=["-", ".", "?"])
    rows = source("mark_head.weight", np.zeros((3, SHAPE["width"]), "f4"))
    np.testing.assert_equal(rows, [0 * rows[0], old["mark_head.weight"][2], 0 * rows[0]])


def test_without_epochs_no_clip_is_read_and_the_weights_are_the_start(trained, tmp_path):
    (tmp_path / "examples").write_text("not a record")
    unreadable, plan = [str(tmp_path / "examples")], changed_plan(trained.plan, "train", epochs=0)
    folder = run(
        trained.job, tmp_path / "1", plan=plan, train_files=unreadable, dev_files=unreadable
    )
    assert not load_file(folder / "weights.safetensors")
    loaded = TrainedModel.load(folder).model.values()
    start = load_file(trained.root / "model.safetensors")
    np.testing.assert_equal(loaded, start | {"input.scale": GRAPH.std, "input.shift": GRAPH.mean})


def test_a_teacher_is_learnt_from_and_recorded_with_what_it_was_trained_on(trained, tmp_path):
    teacher, plan = str(tmp_path / "teacher"), changed_plan(trained.plan, "train", epochs=2)
    rng, counts = np.random.default_rng(0), {"scored_clips": 1, "model_labelled_clips": 0}
    about = {"release": 1, "pretrained": None, "tokens": 9, "stride": 2, "code": "", **counts}
    np.save(tmp_path / TRAINED_ON_FILE, [-7])

    def taught_by(model_id):
        write_scores(teacher, "part", {0: likeliest(rng.normal(size=(99, 9)))})
        Teaching(model_id=model_id, model_labelled_hours=0, **about).write(teacher)
        shutil.copy(tmp_path / TRAINED_ON_FILE, teacher)
        return run(trained.job, tmp_path / "model" / model_id, plan=plan, teacher_uri=teacher)

    folders = first, _ = taught_by("a"), taught_by("b")
    assert len({(folder / "weights.safetensors").read_bytes() for folder in folders}) == 2
    assert json.loads((first / TRAINING_FILE).read_text())["teacher"]["model_id"] == "a"
    assert np.load(first / TRAINED_ON_FILE).tolist() == [-7, *range(len(TEXTS))]


@pytest.mark.parametrize(("language", "rehearses"), [("en", True), ("de", False)])
def test_only_an_english_model_rehearses_general_speech(
    trained, tmp_path, monkeypatch, language, rehearses
):
    nothing = tf.io.serialize_tensor(tf.zeros([600, 80], tf.float16)).numpy()
    monkeypatch.setattr(GRAPH, "features", lambda _: [nothing], raising=False)
    general = [(TEXTS[0], np.zeros(6 * SAMPLE_RATE, np.float32))]
    monkeypatch.setattr("wergate.components.corpus.training_data.general_speech", lambda _: general)
    plan = changed_plan(
        changed_plan(trained.plan, "train", epochs=1), "augment", general_speech=0.1
    )
    folder = run(trained.job, tmp_path / "1", plan=plan.model_copy(update={"language": language}))
    own = sum(len(tones.speak(text, n)) for n, text in enumerate(TEXTS)) / SAMPLE_RATE
    heard = json.loads((folder / TRAINING_FILE).read_text())["audio_seconds"]
    assert (heard > own + 1) == rehearses
    assert np.load(folder / TRAINED_ON_FILE).tolist() == [*range(len(TEXTS))]


def test_only_what_changed_is_stored(trained):
    name = "encoder.layers.0.self_attn.k_proj.weight"
    stored = load_file(trained.folder / "weights.safetensors")
    assert name not in stored
    change = TrainedModel.load(trained.folder).model.values()[name]
    change -= load_file(trained.root / "model.safetensors")[name]
    assert np.linalg.matrix_rank(change, tol=1e-5) == TRAIN["adapter_rank"]


def test_the_same_clips_in_new_files_are_not_trained_on_again(trained, tmp_path, monkeypatch):
    def trains(number, **changes):
        try:
            folder = run(trained.job, trained.root / f"model/{number}", **changes)
        except InterruptedError:
            return True
        assert (folder / "weights.safetensors").samefile(trained.folder / "weights.safetensors")
        return False

    def spool(*_):
        raise InterruptedError

    monkeypatch.setattr(training_job, "ExampleStore", spool)
    plan = trained.plan
    assert not trains(2, train_files=write_examples(tmp_path / "a", TEXTS, plan.front_end, "new"))
    corrected = write_examples(tmp_path / "b", [*TEXTS[:-1], "dab"], plan.front_end)
    assert trains(3, train_files=corrected)
    assert trains(4, dev_files=corrected)
    assert trains(5, plan=changed_plan(plan, "train", seed=1))
    assert trains(6, plan=plan.model_copy(update={"fingerprint": "2"}))


def test_adapters_are_refused_for_a_model_that_knows_nothing(trained):
    fresh = changed_plan(trained.plan, "model", pretrained=None)
    with pytest.raises(InputError, match="adapters need trained weights"):
        TrainerPlan(**fresh.model_dump())
