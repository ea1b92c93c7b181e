"""The paper's Tables 1 to 6, and a stress test, on any dataset."""

from typing import TYPE_CHECKING

from ada_gui.core.lazy import lazy_exports

if TYPE_CHECKING:
    from ada_gui.workflows.experiment.designs import DESIGNS
    from ada_gui.workflows.experiment.options import ExperimentOptions
    from ada_gui.workflows.experiment.run import experiment, experiments, extraction_needed
    from ada_gui.workflows.experiment.table import Table

__all__ = ["DESIGNS", "ExperimentOptions", "Table", "experiment", "experiments", "extraction_needed"]
__getattr__ = lazy_exports(
    __name__,
    {
        "designs": "DESIGNS",
        "options": "ExperimentOptions",
        "run": "experiment experiments extraction_needed",
        "table": "Table",
    },
)
