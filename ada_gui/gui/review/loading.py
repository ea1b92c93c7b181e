"""What a job makes ready for the workspace. Everything here runs on a thread."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError, explain
from ada_gui.core.progress import Progress
from ada_gui.core.ranking import Ranking
from ada_gui.core.review import Rater
from ada_gui.workflows.compare import Comparison
from ada_gui.workflows.faults import Fault, find_faults
from ada_gui.workflows.overview import Overview, disagreement_chart, overview
from ada_gui.workflows.review import Queue, Review, last_audit
from ada_gui.workflows.review.decisions import review_path
from ada_gui.workflows.review.queue import Table, lay_out


@dataclass(frozen=True)
class Loaded:
    review: Review
    faults: list[Fault]
    ranking: Ranking
    table: Table
    overview: Overview
    comparison: Comparison | None

    def queue_over(self, review: Review) -> Queue:
        return Queue(review, self.faults, self.ranking, self.table)


def stored_ranking(dataset: Dataset) -> Ranking:
    """The last audit, or no findings. An audit can be made again, so a damaged one stops nothing."""
    empty = Ranking.empty(len(dataset.annotations), dataset.classes)
    try:
        stored = last_audit(dataset)
    except (AdaError, OSError) as error:
        return replace(empty, title=f"The last audit cannot be read. {explain(error)}")
    return empty if stored is None else stored


def load(
    dataset: Dataset, source: Ranking | Comparison, reviews: Mapping[Rater | None, Review], progress: Progress
) -> Loaded:
    comparison = source if isinstance(source, Comparison) else None
    ranking = source.ranking() if isinstance(source, Comparison) else source
    rater = comparison.rater if comparison else None
    review = reviews.get(rater) or Review(dataset, review_path(dataset, rater), rater)
    faults = [] if comparison else find_faults(dataset, progress=progress)
    charts = overview(review.dataset, ranking.ambiguity)
    if comparison:
        charts = replace(charts, ambiguity=disagreement_chart(comparison))
    return Loaded(review, faults, ranking, lay_out(review.dataset, faults, ranking), charts, comparison)
