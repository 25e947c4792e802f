"""The rows of a comparison: models, which are run, and other tools' results, which are read."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from lfsr_cli.evaluation.datasets import Scene
from lfsr_cli.evaluation.labels import check_distinct, labelled_models, labelled_paths
from lfsr_cli.evaluation.meters import Stopwatch
from lfsr_cli.evaluation.protocol import Protocol
from lfsr_cli.evaluation.rebuilding import rebuild
from lfsr_cli.evaluation.result_checks import checked
from lfsr_cli.evaluation.result_files import read_result
from lfsr_cli.evaluation.result_search import ResultFolder
from lfsr_cli.lightfield import LightField
from lfsr_cli.pipeline.engines import for_each_model, load_engine
from lfsr_cli.pipeline.options import Options
from lfsr_cli.progress import Note, Progress, part_of


class Candidate(NamedTuple):
    """One method's views of a scene."""

    label: str
    views: LightField
    seconds: float | None = None


@dataclass(frozen=True)
class Methods:
    protocol: Protocol
    models: dict[str, Options]  # by label, each with its engine
    results: dict[str, ResultFolder]

    @classmethod
    def load(cls, models: Iterable[Any], results: Iterable[Any], protocol: Protocol, options: Options) -> "Methods":
        """With neither, the options' own model is the one method."""
        folders = [(label, ResultFolder(path, protocol)) for label, path in labelled_paths(results)]
        named = labelled_models(models) or [(None, options.model)] * (not folders)
        loaded = for_each_model([model for _, model in named], options) if named else []
        for each in loaded:
            load_engine(each).check_fills(protocol.inputs, protocol.views, protocol.margin)
        labels = [label or load_engine(each).name for (label, _), each in zip(named, loaded, strict=True)]
        names = [label or (name := each.path.as_posix()) + "/" * (name in labels) for label, each in folders]
        check_distinct(labels + names)
        by_name = {name: folder for name, (_, folder) in zip(names, folders, strict=True)}
        return cls(protocol, dict(zip(labels, loaded, strict=True)), by_name)

    def candidates(
        self, scene: Scene, field: LightField, truth: LightField, only_scene: bool, progress: Progress, note: Note
    ) -> Iterator[Candidate]:
        """`truth` is the central block of `field`, which is the whole scene."""
        # A missing result fails the scene, so it is looked for before any model runs.
        sources = {label: folder.find(scene, truth, only_scene) for label, folder in self.results.items()}
        for index, (label, options) in enumerate(self.models.items()):
            watch = Stopwatch(load_engine(options).device)
            options = replace(options, progress=part_of(progress, index, len(self.models)))
            with watch("all"):
                made = rebuild(truth, self.protocol, options)
            yield Candidate(label, made, watch.seconds["all"])
        for label, source in sources.items():
            made = checked(read_result(source, truth, self.protocol), field, truth, self.protocol)
            for text in made.notes:
                note(text)
            yield Candidate(label, made)
