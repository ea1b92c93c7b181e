"""ADA: a bounding box as a game between a predictor and an adversarial annotator. See docs/python.md."""

from ada_gui.core.lazy import lazy_exports

__version__ = "0.1.0"

_EXPORTS = {
    "core.dataset": "Dataset",
    "core.detections": "Detections",
    "core.errors": "AdaError Cancelled",
    "core.model": "Model load_model save_model starter_model with_weights",
    "core.progress": "Step",
    "core.recipe": "FAST PAPER Recipe",
    "core.resources": "resource",
    "formats": "open_dataset read_detections write_detections",
    "labels.findings": "Audit Finding Findings",
    "solver.game": "solve_game",
    "vision.torch_dataset": "AdversarialDataset",
    "workflows.audit": "audit",
    "workflows.augment": "AugmentOptions adversarial_boxes augment",
    "workflows.check": "check",
    "workflows.cluster": "prepare_on_cluster",
    "workflows.compare": "compare",
    "workflows.convert": "convert",
    "workflows.copies.groups": "find_duplicates",
    "workflows.evaluate": "Scorecard evaluate",
    "workflows.experiment": "ExperimentOptions experiment",
    "workflows.faults": "find_faults",
    "workflows.fixes": "try_fixes",
    "workflows.inspect": "Rules inspect_game save_game",
    "workflows.predict": "predict with_model_classes",
    "workflows.prelabel": "prelabel",
    "workflows.prepare": "prepare",
    "workflows.proposing.whole": "Proposals propose",
    "workflows.review": "export_review open_review",
    "workflows.split": "split_dataset",
    "workflows.train": "TrainOptions train",
}
__all__ = " ".join(_EXPORTS.values()).split()
__getattr__ = lazy_exports(__name__, _EXPORTS)
