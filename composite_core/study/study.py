"""The front door. Slow libraries are imported by the verbs that need them."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from composite_core.errors import InputError
from composite_core.progress import Progress, silent
from composite_core.sharing import mode
from composite_core.storage.references import set_cache_owner
from composite_core.study.editing.conflicts import OnConflict
from composite_core.study.editing.log import Edit
from composite_core.study.packs import ready_made
from composite_core.study.packs.layout import Pack, is_pack
from composite_core.study.queries.options import BITS, DEFAULT_RULE, QUERIES
from composite_core.study.runs import Run
from composite_core.study.settings import Settings
from composite_core.study.store import Store, new_study, study_names, write_study

if TYPE_CHECKING:
    import pandas as pd

    from composite_core.study.analysis.analysis import Analysis
    from composite_core.study.analysis.view import View
    from composite_core.study.managing.relinking import Relinked
    from composite_core.study.pipeline.estimates import Estimate
    from composite_core.study.search.searching import Searcher
    from composite_core.study.workspace import Workspace

DEMO = "demo"
DEMO_SETTINGS = Settings(size=308, proposer="head", proposals=50)
"""The demo's objects are large and few."""


class Study(Store):
    """Labelled photos, with their settings and results. `Study(name)` opens one."""

    def __init__(self, name: str) -> None:
        if name == DEMO and not mode.is_shared():
            ready_made.install(name)
        super().__init__(name)
        self._workspaces = lru_cache(maxsize=3)(self._new_workspace)

    names = staticmethod(study_names)

    @classmethod
    def import_data(
        cls,
        source: Path | str | pd.DataFrame,
        name: str,
        progress: Progress = silent,
        **options: Any,
    ) -> Study:
        """Make a study from label files, a table or a pack. The options are of `ImportOptions`."""
        mode.refuse_change()
        if pack := _pack_at(source, options):
            from composite_core.study.packs.opening import open_pack

            open_pack(pack, name, progress)
        else:
            from composite_core.study.managing.building import build_study

            build_study(source, name, progress, **options)
        return cls(name)

    @staticmethod
    def preview(
        source: Path | str | pd.DataFrame, progress: Progress = silent, **options: Any
    ) -> dict[str, Any]:
        """What an import would read, skip and change. Nothing is written."""
        from composite_core.study.managing.building import read_source, summary
        from composite_core.study.packs.opening import pack_summary

        mode.refuse_change()
        if pack := _pack_at(source, options):
            return pack_summary(pack, progress)
        return summary(read_source(source, progress, dry_run=True, **options))

    @classmethod
    def demo(
        cls,
        name: str = DEMO,
        scenes: int = ready_made.SCENES,
        seed: int = ready_made.SEED,
        progress: Progress = silent,
        ready: bool = True,
    ) -> Study:
        """The study of synthetic scenes, drawn now if it does not exist.

        With the usual scenes and seed it comes `ready` with results. Any other has yet to be run.
        """
        if ready and (scenes, seed) == (ready_made.SCENES, ready_made.SEED):
            ready_made.install(name)
        elif name not in study_names():
            from composite_core.datasets.demo.drawing import draw_demo

            with new_study(name) as folder:
                dataset = draw_demo(folder / "photos", scenes, seed, progress)
                about = {"format": "demo", "skipped": [], "changed": [], "synthetic": True}
                write_study(folder, dataset, DEMO_SETTINGS, **about)
        study = cls(name)
        study.draw_photos(progress)
        return study

    def draw_photos(self, progress: Progress = silent) -> None:
        """The ready-made demo's photos are drawn on first use. This draws all of them now."""
        self.check_identity()
        if self.packed and self.packed.ready_made:
            from composite_core.study.packs.scenes import draw_photos

            draw_photos(self.packed, progress)

    def pack(self, to: Path | str, progress: Progress = silent) -> None:
        """Write the study as one zip, which `import_data` opens without photos or a model."""
        from composite_core.study.packs.writing import write_pack

        mode.refuse_change()
        write_pack(self, Path(to).expanduser().resolve(), progress)

    @cached_property
    def packed(self) -> Pack | None:
        """What the pack supplies, if the study was opened from one."""
        return Pack.of(self.folder)

    @property
    def pack_note(self) -> str:
        """What a study that came from a pack cannot do at once. For any other, nothing."""
        from composite_core.study.packs.notes import limits

        return limits(self.workspace())

    @property
    def errors_note(self) -> str:
        """How the analysis of errors differs in a study that came from a pack."""
        from composite_core.study.packs.notes import errors_differ

        return errors_differ(self.workspace())

    def add_photos(
        self, source: Path | str | pd.DataFrame, progress: Progress = silent, **options: Any
    ) -> dict[str, Any]:
        """Add labelled photos, read as an import reads them. Returns what was added and skipped."""
        from composite_core.study.managing.adding import add_photos

        return add_photos(self, source, progress, **options)

    def relink(
        self,
        folder: Path | str | None = None,
        accept_changed: bool = False,
        progress: Progress = silent,
    ) -> Relinked:
        """Find moved photos under `folder` by their contents, and perhaps accept changed ones."""
        from composite_core.study.managing.relinking import relink

        return relink(self, folder, accept_changed, progress)

    def forget_tables(self) -> None:
        super().forget_tables()
        self._workspaces.cache_clear()

    def rename(self, name: str) -> None:
        from composite_core.study.managing.keeping import rename_study

        rename_study(self, name)
        self._open(name)

    def delete(self) -> None:
        """Delete the labels, edits and results. Photos outside the study's folder stay."""
        from composite_core.study.managing.keeping import delete_study

        delete_study(self)

    def run(
        self,
        sample: int | None = None,
        only: str | Sequence[str] = (),
        tasks: str | Sequence[str] = (),
        strategies: Sequence[str] = (),
        settings: Settings | None = None,
        experiment: bool = False,
        progress: Progress = silent,
        announce: Callable[[Estimate], None] | None = None,
        stale: bool = False,
        scheduler: str | None = None,
    ) -> Run:
        """Validate and test every composite, a `sample` of them, or `only` some phrases.

        New `settings` become the study's own once the run has finished, unless it is an
        `experiment`. `announce` is told first what the run should cost. A second run of one study
        waits for the first. With `stale`, only what edits have affected is measured. With the
        address of a Dask `scheduler`, its workers look at the photos and train.
        """
        from composite_core.study.managing.relinking import refuse_changed
        from composite_core.study.pipeline.cluster import executor
        from composite_core.study.pipeline.requests import Request
        from composite_core.study.pipeline.running import Runner

        request = Request(_several(tasks), _several(only), sample, _several(strategies), stale)
        with self.working(progress):
            refuse_changed(self, progress)
            settings, edits = settings or self.settings, self.edits
            workspace = self._new_workspace(settings, edits, progress)
            with executor(scheduler, self.name, settings, edits) as execute:
                runner = Runner(self, workspace, request, edits, execute)
                if announce:
                    announce(runner.estimate)
                run = runner.run()
            if not experiment and settings != self.settings:
                self.save_settings(settings)
        return run

    def report(self, run: int | None = None) -> dict[str, Any]:
        """A run's summary, as `composites report --json` prints it."""
        found, record = self.find_run(run), self.record
        shown = ("created", "settings", "seconds", "tasks", "grounding")
        about = {"study": self.name, "synthetic": record["synthetic"], "counts": record["counts"]}
        told = {key: found.record[key] for key in shown} | {"caveat": self.caveat(found)}
        return about | {"run": found.number} | {key: own for key, own in told.items() if own}

    def save_selector(self, to: Path | str, task: str | None = None) -> None:
        """Write the selector, fitted on every validated composite, for use on another study."""
        from composite_core.study.transfer import save_selector

        save_selector(self.results(task), Path(to))

    def apply_selector(
        self, source: Path | str, task: str | None = None
    ) -> tuple[pd.DataFrame, dict[str, Any]]:
        """A saved selector's predictions and choices here, and how they did on the test split."""
        from composite_core.study.transfer import apply_selector

        return apply_selector(self.results(task), Path(source))

    def find(self, phrase: str, strategy: str = "recommended", **options: Any) -> pd.DataFrame:
        """Detections of a phrase in the test photos. See `Searcher.find` for the options."""
        return self.searcher().find(phrase, strategy, **options)

    def locate(
        self,
        phrase: str,
        images: Path | str | Sequence[Path | str],
        strategy: str = "recommended",
        progress: Progress = silent,
    ) -> list[dict[str, Any]]:
        """Boxes for a phrase in any photos."""
        self.draw_photos(progress)
        return self.searcher(progress=progress).locate(phrase, _several(images), strategy)

    def ground(
        self,
        graph: str,
        images: Path | str | Sequence[Path | str] = (),
        strategy: str = "recommended",
        progress: Progress = silent,
    ) -> list[dict[str, Any]]:
        """A scene graph's boxes in any photos; with none, in all test photos, the best first."""
        self.draw_photos(progress)
        return self.searcher(progress=progress).ground(graph, _several(images), strategy)

    def errors(
        self,
        phrase: str = "",
        word: str = "",
        model: int | str | None = None,
        task: str | None = None,
        split: str = "validation",
        strategies: Sequence[str] = (),
    ) -> Analysis:
        """The errors for a phrase, for the phrases with a word, or for all.

        `model` is a run's number or the name of imported predictions; by default, the current run.
        """
        return self._analysis_kind.of(self, phrase, word, model, task, split, tuple(strategies))

    def analysis(self, view: View, edits: tuple[int, ...]) -> Analysis:
        """As `errors`, for a view that is already known."""
        return self._analysis_kind(self, view, edits)

    def import_predictions(
        self, source: Path | str, name: str, categories: Path | str | None = None
    ) -> dict[str, Any]:
        """Keep another model's COCO results, or table of scores, under a name. Returns a record."""
        from composite_core.study.analysis.predictions import import_predictions

        return import_predictions(
            self, Path(source), name, Path(categories) if categories else None
        )

    def import_columns(self, source: Path | str) -> list[str]:
        """Keep a table of facts about photos or regions, to slice by. Returns its columns."""
        from composite_core.study.analysis.columns import import_columns

        return import_columns(self, Path(source))

    def edit(
        self, action: str, rows: pd.DataFrame, text: str = "", on_conflict: OnConflict | None = None
    ) -> Edit:
        """Apply one of `editing.actions.ACTIONS` to rows of an analysis, as one edit.

        A yes can conflict with another object's name, an exclusion, or another value of the
        attribute's family. `on_conflict` is then "replace", "keep" or "raise", which raises
        `LabelConflictError`. By default a family's value is replaced, and the others raise.
        """
        from composite_core.study.editing.actions import plan

        return self.log.add(lambda: plan(self, action, rows, text, on_conflict))

    def undo(self, number: int | None = None) -> Edit:
        """Take back one edit; by default, the latest."""
        return self.log.undo(number)

    def redo(self, number: int | None = None) -> Edit:
        """Restore the edit that was undone last. If `number` is given, it must be that edit's."""
        return self.log.redo(number)

    def export(
        self,
        to: Path | str,
        run: int | None = None,
        progress: Progress = silent,
        format: str = "csv",
    ) -> None:
        """Write a run's tables, detections, detectors and reports, and today's labels."""
        from composite_core.study.exports.bundle import export

        mode.refuse_change()
        self.draw_photos(progress)
        export(self, self.find_run(run), Path(to).resolve(), format, progress)

    def query(
        self,
        attributes: str | Sequence[str],
        object: str = "",
        rule: str = DEFAULT_RULE,
        explain: bool = False,
        progress: Progress = silent,
    ) -> dict[str, Any]:
        """Which attributes to merge, and the best matches. To `explain` validates every choice."""
        from composite_core.study.queries.answering import answer

        workspace = self.workspace(progress=progress)
        return answer(workspace, _several(attributes), object, rule, explain)

    def run_query_experiments(
        self, queries: int = QUERIES, bits: Sequence[int] = BITS, progress: Progress = silent
    ) -> dict[str, Any]:
        """Compare the merge rules on so many `queries` of each kind, and keep the record."""
        from composite_core.study.queries.experiments import run_experiments
        from composite_core.study.queries.record import write_record

        with self.working(progress):
            labels = self._labels_and_settings()
            record = run_experiments(self.workspace(progress=progress), queries, bits)
            write_record(self.folder, labels, record)
        return record

    def query_experiments(self) -> dict[str, Any] | None:
        """The kept record, unless the labels or settings have changed since."""
        from composite_core.study.queries.record import read_record

        return read_record(self.folder, self._labels_and_settings())

    def workspace(
        self,
        settings: Settings | None = None,
        progress: Progress = silent,
        edits: tuple[int, ...] | None = None,
    ) -> Workspace:
        """Features and detectors under these settings and edits, or today's. Kept for reuse."""
        set_cache_owner(self.folder)
        kept = self._workspaces(settings or self.settings, self.edits if edits is None else edits)
        kept.progress = progress
        return kept

    def searcher(self, run: int | None = None, progress: Progress = silent) -> Searcher:
        from composite_core.study.search.searching import Searcher

        found = self.find_run(run)
        return Searcher(self.workspace(found.settings, progress, found.edits), found)

    def _open(self, name: str) -> None:
        """Forget all that was read, after the folder has changed."""
        vars(self).clear()
        Study.__init__(self, name)

    def _new_workspace(
        self, settings: Settings, edits: tuple[int, ...], progress: Progress = silent
    ) -> Workspace:
        from composite_core.study.packs.workspace import PackedWorkspace
        from composite_core.study.workspace import Workspace

        what = self.dataset_after(edits), settings, progress, self.pinned
        return PackedWorkspace(self.packed, *what) if self.packed else Workspace(*what)

    def _labels_and_settings(self) -> Workspace:
        """For the keys of records that travel, which a packed study's own workspace changes."""
        from composite_core.study.workspace import Workspace

        return Workspace(self.dataset, self.settings) if self.packed else self.workspace()

    @property
    def _analysis_kind(self) -> type[Analysis]:
        from composite_core.study.analysis.analysis import Analysis
        from composite_core.study.packs.analysis import PackedAnalysis

        return PackedAnalysis if self.packed else Analysis


def _pack_at(source: Path | str | pd.DataFrame, options: dict[str, Any]) -> Path | None:
    if not is_pack(source):
        return None
    given = [name for name, value in options.items() if value and (name, value) != ("min_count", 1)]
    if given:
        raise InputError(f"A pack is opened as it is, so leave out the option {given[0]}.")
    return Path(str(source)).expanduser().resolve()


def _several(values: Any) -> tuple[Any, ...]:
    return (values,) if isinstance(values, str | Path) else tuple(values)
