"""What the Trainer does, from examples to a trained model's folder."""

import hashlib
import io
import json
import posixpath
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import cached_property, partial

import numpy as np
import tensorflow as tf

from ...models.encoders.weights import Changes
from ...models.settings import ModelSettings, TrainSettings
from ...models.trained_model import Start, build_model, save_changes
from ...models.training.batches import Rehearsal, TrainingData, Utterance
from ...models.training.checkpoint import TrainingState
from ...models.training.devices import choose_device, distribution_strategy, is_chief, on_gpu
from ...models.training.loop import Training
from ...models.training.teacher_scores import TeacherScores
from ...models.training.update import tuning_for
from ...models.weights.new_head import with_new_head
from ...models.weights.starting_point import local_start, starting_card
from ...models.weights.starting_weights import starting_weights
from ...serving.model_card import ModelCard
from ...serving.release import TRAINED_ON_FILE, TRAINING_FILE
from ...transforms.augment_settings import Augmentation
from ...transforms.common import files, progress
from ...transforms.common.errors import InputError
from ...transforms.common.settings import Settings
from ...transforms.front_end import FrontEnd
from ...transforms.text.style.readings import marks_in
from ...transforms.text.style.settings import TextSettings
from ..corpus.leaks import trained_on
from ..corpus.training_data import ExampleStore, TransformGraph, content_digest, dev_sample
from ..teaching.identity import Teaching

_KEY_FILE = "training-key.txt"


class TrainerPlan(Settings):
    model: ModelSettings
    train: TrainSettings
    augment: Augmentation
    front_end: FrontEnd
    language: str
    text: TextSettings = TextSettings()
    checkpoints: str  # a folder that outlives a killed run
    # Of the code, and of the files that the settings name. With one, a model that this node has
    # made from the same plan and the same clips is used again.
    fingerprint: str = ""

    def model_post_init(self, _: object) -> None:
        if self.train.uses_adapters and not (self.model.pretrained or self.model.start_from):
            raise InputError(
                "train.adapter_rank: adapters need trained weights to start from. "
                "Set it to 0, or set model.start_from."
            )


@dataclass(frozen=True)
class TrainingJob:
    plan: TrainerPlan
    train_files: list[str]
    dev_files: list[str]
    transform_graph: str
    model_uri: str
    logs_uri: str
    teacher_uri: str | None = None  # the Teacher's scores

    def run(self) -> None:
        if self.plan.train.epochs == 0:
            if is_chief(distribution_strategy()):
                self._keep_start()
            return
        device = choose_device(self.plan.train.device)
        strategy = distribution_strategy()
        key = self._key()
        checkpoints = posixpath.join(self.plan.checkpoints, key)
        if earlier := self._made_before(key):
            if is_chief(strategy):
                for name in set(files.walk(earlier)) - {_KEY_FILE}:
                    files.link(*(posixpath.join(at, name) for at in (earlier, self.model_uri)))
            progress.emit("cached")
        else:
            progress.note(f"Training on {device}.")
            if not on_gpu():  # where it would rule out the fast kernels
                tf.config.experimental.enable_op_determinism()
            self._train(strategy, checkpoints)
        if is_chief(strategy):
            files.write_text(posixpath.join(self.model_uri, _KEY_FILE), key)  # last: all is there
            files.remove_tree(checkpoints)

    @cached_property
    def _teaching(self) -> Teaching:
        assert self.teacher_uri
        return Teaching.read(self.teacher_uri)

    def _key(self) -> str:
        """By content, because a change to the test set alone gives the Trainer new artifacts."""
        parts = [self.plan.model_dump_json(exclude={"checkpoints"})]
        parts += map(content_digest, (self.train_files, self.dev_files))
        parts += [self._teaching.model_dump_json()] if self.teacher_uri else []
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

    def _made_before(self, key: str) -> str | None:
        """The folder with this key among the node's other model artifacts."""
        artifact, name = posixpath.split(self.model_uri)
        artifacts = posixpath.dirname(artifact)
        if not (self.plan.fingerprint and tf.io.gfile.isdir(artifacts)):
            return None
        for sibling in tf.io.gfile.listdir(artifacts):
            folder = posixpath.join(artifacts, sibling, name)
            key_file = posixpath.join(folder, _KEY_FILE)
            if files.is_file(key_file) and files.read_bytes(key_file) == key.encode():
                return folder
        return None

    def _keep_start(self) -> None:
        """Neither a clip nor a weight is read."""
        plan, graph = self.plan, TransformGraph(self.transform_graph)
        card = self._card(plan.model, graph, [])
        self._save(card, graph, {}, _heard_by(plan.model), TrainingState())

    def _train(self, strategy: tf.distribute.Strategy, checkpoints: str) -> None:
        plan, graph = self.plan, TransformGraph(self.transform_graph)
        with (
            local_start(plan.model) as settings,
            closing(
                ExampleStore(self.train_files, self.dev_files, graph, plan.augment, plan.front_end)
            ) as store,
        ):
            heard = [*_heard_by(settings), *(clip.audio_hash for clip in store.train)]
            card = self._card(settings, graph, store.train)
            source = starting_weights(settings, graph.mean, graph.std, card.vocabulary.marks)
            transcribes = bool(settings.start_from) or settings.transcribes_untrained
            if source and not transcribes:
                frames = sum(clip.frames for clip in store.train) // settings.stride
                texts = (clip.text for clip in store.train)
                source = with_new_head(source, card.vocabulary, texts, frames)
            with strategy.scope():
                model = build_model(card, source, plan.train.seed, tuning_for(plan.train))
            dev = dev_sample(store.dev, plan.train.dev_minutes)
            features = partial(store.features, model.centre)
            clips, rehearsal = store.train + store.non_speech, self._rehearsal(store, card)
            data = TrainingData(
                clips, dev, features, card.vocabulary, card.language, self._scores(), rehearsal
            )
            training = Training(model, data, plan.train, checkpoints, strategy)
            with closing(self._logs(strategy)) as logs, logs.as_default():
                state = training.run(start_competes=transcribes)
            if is_chief(strategy):
                self._save(card, graph, model.changes(), heard, state)

    def _rehearsal(self, store: ExampleStore, card: ModelCard) -> Rehearsal:
        if not (share := self.plan.augment.rehearsed_share(self.plan.language)):
            return Rehearsal()
        clips = store.add_general_speech(card.vocabulary)
        # A recogniser must keep what it knew. To another model, these are only more words to learn.
        repeats = self.plan.model.transcribes_untrained
        return Rehearsal.beside(store.train, clips, share, repeats=repeats)

    def _scores(self) -> TeacherScores | None:
        if not (self.teacher_uri and self.plan.train.teacher_weight):
            return None
        return TeacherScores.read(self.teacher_uri, self._teaching.tokens, self._teaching.stride)

    def _card(
        self, start: ModelSettings, graph: TransformGraph, clips: list[Utterance]
    ) -> ModelCard:
        plan, longest = self.plan, max((clip.duration for clip in clips), default=0)
        marks = None
        if plan.text.style == "written":
            marks = marks_in((clip.written for clip in clips), plan.language)
        return starting_card(
            start, plan.front_end, plan.language, graph.characters(), longest, marks
        )

    def _save(
        self,
        card: ModelCard,
        graph: TransformGraph,
        changes: Changes,
        heard: list[int],
        state: TrainingState,
    ) -> None:
        start = Start(model=self.plan.model, seed=self.plan.train.seed)
        record = asdict(state)
        if self.teacher_uri:  # what the teacher was trained on may have been passed on
            heard = [*heard, *trained_on(self.teacher_uri)]
            record["teacher"] = self._teaching.model_dump()
        with files.local_output(self.model_uri) as folder:
            save_changes(folder, card, graph.mean, graph.std, start, changes)
            np.save(folder / TRAINED_ON_FILE, np.unique(np.array(heard, np.int64)))
            (folder / TRAINING_FILE).write_text(json.dumps(record))

    def _logs(self, strategy: tf.distribute.Strategy) -> tf.summary.SummaryWriter:
        if is_chief(strategy):
            return tf.summary.create_file_writer(self.logs_uri)
        return tf.summary.create_noop_writer()


def _heard_by(start: ModelSettings) -> list[int]:
    """The hashes of the audio that the starting release was trained on."""
    if not start.start_from:
        return []
    listed = files.read_bytes(posixpath.join(start.start_from, TRAINED_ON_FILE))
    return list(np.load(io.BytesIO(listed)))
