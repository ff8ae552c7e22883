"""TFX's Transform: log-mels, their mean and std over `train`, and the corpus's characters."""

import posixpath
from typing import Any

import apache_beam as beam
import tensorflow as tf
import tensorflow_transform.beam as tft_beam
from tensorflow_transform import TFTransformOutput
from tfx import v1 as tfx
from tfx.components.transform import executor
from tfx.dsl.components.base import executor_spec

from ..transforms import keys, preprocessing
from ..transforms.common import files
from ..transforms.common.library_internals import transform_batches_of, transform_fn_written_by
from ..transforms.front_end import FrontEnd

_CLIPS_PER_BATCH = 16


class _WriteGraph(tft_beam.WriteTransformFn):  # type: ignore[misc]
    """Can be run twice, as Flink does after losing a task manager. tf.Transform's own cannot."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._folder = path

    def expand(self, transform_fn: Any) -> Any:
        saved_model, metadata = transform_fn
        metadata_folder = posixpath.join(self._folder, TFTransformOutput.TRANSFORMED_METADATA_DIR)
        metadata | tft_beam.WriteMetadata(metadata_folder, saved_model.pipeline)
        model_folder = posixpath.join(self._folder, TFTransformOutput.TRANSFORM_FN_DIR)
        return saved_model | beam.Map(_copy_graph, model_folder)


@beam.typehints.no_annotations
def _copy_graph(source: str, target: str) -> None:
    files.copy_tree(source, target)


class Executor(executor.Executor):  # type: ignore[misc]
    def Do(self, input_dict: Any, output_dict: Any, exec_properties: Any) -> None:  # noqa: N802
        # Left alone, batches grow to 1,000 clips and fill the memory.
        with transform_batches_of(_CLIPS_PER_BATCH), transform_fn_written_by(_WriteGraph):
            super().Do(input_dict, output_dict, exec_properties)
        # A worker that was lost leaves its half-written files among the examples.
        for examples in output_dict.get("transformed_examples", ()):
            for leftover in tf.io.gfile.glob(posixpath.join(examples.uri, "*", "beam-temp-*")):
                files.remove_tree(leftover)


class Transform(tfx.components.Transform):  # type: ignore[misc]
    """Without `materialize` it gives only the graph, for a Trainer that reads the audio."""

    EXECUTOR_SPEC = executor_spec.BeamExecutorSpec(Executor)

    def __init__(
        self, examples: Any, schema: Any, front_end: FrontEnd, materialize: bool = True
    ) -> None:
        super().__init__(
            examples,
            schema,
            preprocessing_fn=f"{preprocessing.__name__}.preprocessing_fn",
            splits_config=tfx.proto.SplitsConfig(
                analyze=[keys.TRAIN], transform=[keys.TRAIN, keys.DEV] if materialize else []
            ),
            custom_config={"front_end": front_end.model_dump()},
            materialize=materialize,
            disable_analyzer_cache=True,
            disable_statistics=True,
        )
