"""The Teacher node: a release labels untranscribed audio, and scores all that is trained on."""

import pickle
import posixpath
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

import apache_beam as beam
from tfx.components.util import examples_utils
from tfx.dsl.components.base import base_beam_component, base_beam_executor, executor_spec
from tfx.proto import example_gen_pb2
from tfx.types import Channel, ComponentSpec
from tfx.types.component_spec import ChannelParameter, ExecutionParameter
from tfx.types.standard_artifacts import Examples, Model
from tfx.utils import path_utils

from ..serving.release import TRAINED_ON_FILE
from ..transforms import keys
from ..transforms.common import files, progress
from ..transforms.common.errors import InputError
from ..transforms.common.library_internals import beam_pipeline_of
from ..transforms.common.settings import Settings
from .cache import code_fingerprint
from .corpus.clip import Clip
from .corpus.clip_checks import ClipFacts
from .corpus.ingest import IngestPlan
from .corpus.records import UNTRANSCRIBED, split_folder
from .corpus.splits import SPLITS_FILE
from .corpus.splits.digests import digest_of
from .corpus.summary import FACTS_FILE, facts_line, read_facts, read_summary
from .reports.corpus_files import write_corpus_reports
from .teaching import hearing
from .teaching.identity import Teaching, TeachingModel
from .teaching.shards import Outcome, Shard, ShardTeacher

DUPLICATE = "duplicate"


class _Plan(Settings):
    ingest: IngestPlan
    scores: bool
    memory: str | None


class _Teach(beam.DoFn):  # type: ignore[misc]
    """Writes its own files, so neither audio nor scores are ever shuffled."""

    def __init__(self, plan: str, memory: str | None, skipped: set[str], outcomes: str) -> None:
        self._plan, self._memory, self._skipped, self._outcomes = plan, memory, skipped, outcomes
        self._teacher: ShardTeacher | None = None

    def setup(self) -> None:
        self._teacher = ShardTeacher(IngestPlan.model_validate_json(self._plan), self._memory)

    def teardown(self) -> None:
        self._teacher = None  # Beam may keep a DoFn, and the Trainer needs the memory

    @beam.typehints.no_annotations
    def process(self, shard: Shard) -> None:
        assert self._teacher
        outcome = self._teacher.teach(shard, self._skipped)
        with files.open_write(posixpath.join(self._outcomes, shard.name)) as file:
            pickle.dump(outcome, file)


class Executor(base_beam_executor.BaseBeamExecutor):  # type: ignore[misc]
    def Do(  # noqa: N802
        self,
        input_dict: dict[str, Any],
        output_dict: dict[str, Any],
        exec_properties: dict[str, Any],
    ) -> None:
        plan = _Plan.model_validate_json(exec_properties["plan"])
        [given], [taught] = input_dict["examples"], output_dict["taught_examples"]
        [scores] = output_dict["scores"]
        teacher = TeachingModel.of(str(plan.ingest.teacher), plan.ingest.language)
        facts = _without_duplicates(read_facts(given.uri))
        teacher.require_untrained_on_held_out(facts)

        taught.split_names = given.split_names
        examples_utils.set_payload_format(taught, example_gen_pb2.FORMAT_TF_EXAMPLE)
        for path in files.walk(given.uri):
            if path.startswith("Split-") or path == SPLITS_FILE:
                files.link(posixpath.join(given.uri, path), posixpath.join(taught.uri, path))
        folder, code = path_utils.serving_model_dir(scores.uri), _code()
        shards = list(_shards(given.uri, taught.uri, folder if plan.scores else None))
        memory = plan.memory and posixpath.join(plan.memory, digest_of([teacher.id, code]))
        outcomes = self._teach(shards, plan, memory, facts, posixpath.join(scores.uri, "outcomes"))

        facts = _with_labels(facts, [clip for outcome in outcomes for clip in outcome.labelled])
        labelled = [clip for clip in facts if clip.untranscribed and not clip.reason]
        teaching = Teaching(
            model_id=teacher.id,
            release=teacher.release,
            pretrained=teacher.card.pretrained,
            tokens=len(teacher.card.vocabulary.tokens),
            stride=teacher.stride,
            code=code,
            scored_clips=sum(outcome.scored for outcome in outcomes),
            model_labelled_clips=len(labelled),
            model_labelled_hours=sum(clip.duration for clip in labelled) / 3600,
        )
        teaching.write(folder)
        for artifact in (taught, scores):
            artifact.set_string_custom_property("teacher_model_id", teacher.id)
            artifact.set_int_custom_property("model_labelled_clips", len(labelled))
        if (listed := teacher.folder / TRAINED_ON_FILE).is_file():
            files.copy(str(listed), posixpath.join(folder, TRAINED_ON_FILE))
        else:
            progress.note("The teacher does not list its training audio, so no leak is ruled out.")
        if bare := sum(clip.untranscribed for clip in facts):
            progress.note(
                f"The teacher labelled {len(labelled):,} of {bare:,} clips without a transcript."
            )
        progress.note(
            f"The teacher scored {teaching.scored_clips:,} clips. "
            f"It ran on {sum(outcome.heard for outcome in outcomes):,} that were new to it."
        )
        lines = "".join(f"{facts_line(clip)}\n" for clip in facts)
        files.write_text(posixpath.join(taught.uri, FACTS_FILE), lines)
        note, clips = read_summary(given.uri)["note"], list(map(_as_clip, facts))
        write_corpus_reports(taught.uri, plan.ingest, facts, clips, note)

    def _teach(
        self,
        shards: list[Shard],
        plan: _Plan,
        memory: str | None,
        facts: list[ClipFacts],
        scratch: str,
    ) -> list[Outcome]:
        train = (clip for clip in facts if clip.split == keys.TRAIN and not clip.reason)
        progress.update(0, sum(plan.scores or clip.untranscribed for clip in train))
        skipped = {clip.id for clip in facts if clip.reason == DUPLICATE}
        teach = _Teach(plan.ingest.model_dump_json(), memory, skipped, scratch)
        try:
            with beam_pipeline_of(self) as pipeline:
                pipeline | "Shards" >> beam.Create(shards) | "Teach" >> beam.ParDo(teach)
            return [pickle.loads(files.read_bytes(posixpath.join(scratch, s.name))) for s in shards]
        finally:
            files.remove_tree(scratch)


def _code() -> str:
    """Taken where the node runs, which may be another machine than the one that built it."""
    return code_fingerprint(hearing.__name__)


def _shards(given: str, taught: str, scores: str | None) -> Iterator[Shard]:
    """The teacher is given no other folders than these."""
    sources = {"labelled": posixpath.join(given, UNTRANSCRIBED)}
    if scores:
        sources["transcribed"] = split_folder(given, keys.TRAIN)
    for kind, folder in sources.items():
        for number, path in enumerate(files.walk(folder)):
            records, labelled = posixpath.join(folder, path), split_folder(taught, keys.TRAIN)
            yield Shard(f"{kind}-{number:05}", records, labelled, scores)


def _without_duplicates(facts: list[ClipFacts]) -> list[ClipFacts]:
    """A folder of recordings often also holds those that a person has transcribed."""
    first: dict[int, str] = {}
    for clip in sorted((c for c in facts if not c.reason), key=lambda c: c.untranscribed):
        first.setdefault(clip.audio_hash, clip.id)
    return [
        clip.rejected(DUPLICATE, f"the same audio as {first[clip.audio_hash]}")
        if clip.awaits_teacher and first[clip.audio_hash] != clip.id
        else clip
        for clip in facts
    ]


def _with_labels(facts: list[ClipFacts], labelled: list[ClipFacts]) -> list[ClipFacts]:
    """A record does not say where its audio came from."""
    by_id = {clip.id: clip for clip in labelled}
    return [
        replace(by_id[c.id], path=c.path, start=c.start, channel=c.channel, untranscribed=True)
        if c.awaits_teacher
        else c
        for c in facts
    ]


def _as_clip(facts: ClipFacts) -> Clip:
    start, end = facts.start, facts.start + facts.duration
    return Clip(facts.id, facts.path, facts.written, start=start, end=end, channel=facts.channel)


class _Spec(ComponentSpec):  # type: ignore[misc]
    PARAMETERS: ClassVar = {"plan": ExecutionParameter(str), "model_id": ExecutionParameter(str)}
    INPUTS: ClassVar = {"examples": ChannelParameter(Examples)}
    OUTPUTS: ClassVar = {
        "taught_examples": ChannelParameter(Examples),
        "scores": ChannelParameter(Model),
    }


class Teacher(base_beam_component.BaseBeamComponent):  # type: ignore[misc]
    """Runs `plan.teacher` on the `examples` that ExampleGen made from the same plan.

    `taught_examples` take the place of those, and have the newly labelled clips in `train`.
    `scores` are for the Trainer. Without `with_scores` they only say who the teacher was.
    `memory` is a folder in which its work is kept, so that it hears no clip twice.
    `model_id` keys the cache. Without one, the teacher is read when the node is built.
    """

    SPEC_CLASS = _Spec
    EXECUTOR_SPEC = executor_spec.BeamExecutorSpec(Executor)

    def __init__(
        self,
        examples: Any,
        plan: IngestPlan,
        *,
        with_scores: bool = True,
        memory: str | None = None,
        model_id: str = "",
    ) -> None:
        if not plan.teacher:
            raise InputError("A Teacher needs a plan that names a teacher.")
        super().__init__(
            _Spec(
                examples=examples,
                plan=_Plan(ingest=plan, scores=with_scores, memory=memory).model_dump_json(),
                model_id=model_id or TeachingModel.of(plan.teacher, plan.language).id,
                taught_examples=Channel(type=Examples),
                scores=Channel(type=Model),
            )
        )
