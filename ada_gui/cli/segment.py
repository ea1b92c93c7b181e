"""Semantic segmentation, decoded for the mean IoU of the whole corpus rather than pixel by pixel."""

import argparse
import zipfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ada_gui.cli.common import names, note, print_json, progress_bar
from ada_gui.cli.recipes import positive
from ada_gui.core.cache import file_digest
from ada_gui.core.errors import AdaError
from ada_gui.core.files import atomic_folder, check_writable
from ada_gui.core.masks import MaskSet
from ada_gui.workflows import segment
from ada_gui.workflows.segment.model import FAST, PAPER, SUFFIX, TrainOptions

if TYPE_CHECKING:
    from ada_gui.workflows.segment.outcome import Scores

VOID_HELP = (
    "mask values, #rrggbb colours or class names that mean no label (default: 255, and a class named void)"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(required=True, metavar="STEP")
    train, predict, evaluate, decode = (
        _add_step(steps, name, step)
        for name, step in zip(
            ("train", "predict", "evaluate", "decode"), (_train, _predict, _evaluate, _decode), strict=True
        )
    )
    for step in (predict, evaluate):
        step.add_argument("model", type=Path, help="a file from `ada segment train`")
        step.add_argument("--void", help="not needed: the model remembers what is void")
    for step in (train, predict, evaluate):
        step.add_argument("folder", type=Path, help="a VOC folder, or one that holds images/ and masks/")
        step.add_argument("--split", help="use only this split")
    for step in (train, decode):
        step.add_argument("--void", type=names, default=(), metavar="ID", help=VOID_HELP)
        step.add_argument(
            "--class-file", type=Path, metavar="FILE", help="a name, or name,r,g,b, on each line"
        )
    for step in (predict, decode):
        step.add_argument("-o", "--out", type=Path, required=True, help="a new folder for the index PNGs")
        step.add_argument(
            "--decoder", choices=("map", "greedy", "best"), default="best", help="(default: best)"
        )
    for step in (evaluate, decode):
        step.add_argument("--json", action="store_true", help="print the scores and the flip curves as JSON")

    add = train.add_argument
    add("-o", "--out", type=Path, required=True, help="the model file")
    add(
        "--recipe",
        choices=("fast", "paper"),
        default="fast",
        help="a learned head (default), or the paper's stages",
    )
    add("--steps", type=positive, metavar="N", help="fast: training steps (default: grows with the pictures)")
    add(
        "--solutions",
        type=positive,
        default=TrainOptions.solutions,
        metavar="M",
        help="paper: diverse solutions",
    )
    add("--no-o2p-scores", action="store_true", help="paper: regress on the label histograms alone")
    add("--backbone", default=FAST.backbone, metavar="NAME", help="a timm vision transformer")
    add("--weights", type=Path, metavar="FILE", help="the backbone's weights, in place of a download")
    add(
        "--patches",
        type=positive,
        default=FAST.patches,
        metavar="N",
        help=f"resize pictures to about N patches (default {FAST.patches})",
    )
    add("--seed", type=int, default=0)

    add = decode.add_argument
    add("maps", type=Path, help="a folder with one .npy of (classes, height, width) for each picture")
    add("--logits", action="store_true", help="the maps hold logits rather than probabilities")
    add("--masks", type=Path, metavar="FOLDER", help="score the result against these masks")
    add("--held-out", type=Path, nargs=2, metavar=("MAPS", "MASKS"), help="calibrate on other pictures' maps")


def _add_step(steps: Any, name: str, step: Any) -> argparse.ArgumentParser:
    parser = steps.add_parser(name, help=step.__doc__, description=step.__doc__)
    parser.set_defaults(step=step)
    return parser


def run(args: argparse.Namespace) -> int:
    args.step(args)
    return 0


def _pictures(args: argparse.Namespace) -> MaskSet:
    data = segment.open_masks(args.folder)
    for problem in data.problems[:10]:
        note(f"Skipped {problem.file}: {problem.message}")
    if len(data.problems) > 10:
        note(f"Skipped {len(data.problems) - 10} more files.")
    return data.split(args.split) if args.split else data


def _train(args: argparse.Namespace) -> None:
    """Train a model on pictures with masks."""
    if args.out.is_dir():
        raise AdaError(f"{args.out}: is a folder. Name the model's file, such as model{SUFFIX}.")
    inside = args.out.exists() and args.out.resolve().is_relative_to(args.folder.resolve())
    of_the_dataset = args.out if inside and not zipfile.is_zipfile(args.out) else None  # a model is a zip
    check_writable(args.out, [args.weights, args.class_file, of_the_dataset])
    recipe = replace(PAPER if args.recipe == "paper" else FAST, backbone=args.backbone, patches=args.patches)
    if args.weights:
        recipe = replace(
            recipe, weights=str(args.weights.resolve()), weights_digest=file_digest(args.weights)
        )
    options = TrainOptions(
        recipe, args.void, args.class_file, args.steps, args.solutions, not args.no_o2p_scores, args.seed
    )
    with progress_bar() as progress:
        model = segment.train_segmenter(_pictures(args), options, progress=progress)
    segment.save_segmenter(model, args.out)
    about = model.about
    print(f"Saved {args.out}: {len(about.legend)} classes, learned from {len(about.learned_from)} pictures.")
    print(about.tuning)
    if study := about.study:
        print(f"\n3-fold mean IoU (O2P alone {100 * study.o2p:.1f}, ceiling {100 * study.ceiling:.1f})")
        print("  M  histograms  with O2P scores")
        for solutions, plain, scored in zip(
            study.solutions, study.histograms, study.with_scores, strict=True
        ):
            print(f"{solutions:3}  {100 * plain:10.1f}  {100 * scored:15.1f}")


def _predict(args: argparse.Namespace) -> None:
    """Write a mask for each picture. The folder's own masks are never read."""
    model = segment.load_segmenter(args.model)
    # Claiming the folder first refuses a taken one before the slow part.
    with atomic_folder(args.out) as out, progress_bar() as progress:
        corpus = segment.segment(model, _pictures(args), truth=False, progress=progress)
        segment.export_masks(corpus, out, args.decoder, progress=progress)
    print(f"Wrote {len(corpus.data)} mask(s) to {args.out}.")


def _evaluate(args: argparse.Namespace) -> None:
    """Score the three decoders against a folder's masks."""
    model, data = segment.load_segmenter(args.model), _pictures(args).labelled()
    if seen := len(data) - len(segment.unseen_pictures(model, data)):
        note(f"The model learned from {seen} of these {len(data)} pictures, so the scores flatter it.")
    with progress_bar() as progress:
        scores = segment.score(segment.segment(model, data, progress=progress), progress=progress)
    _print_scores(scores, args.json)


def _decode(args: argparse.Namespace) -> None:
    """Turn any network's probability maps into masks."""
    options = {name: getattr(args, name) for name in ("masks", "held_out", "logits", "void", "class_file")}
    with atomic_folder(args.out) as out, progress_bar() as progress:
        corpus = segment.segment_maps(args.maps, **options, progress=progress)
        segment.export_masks(corpus, out, args.decoder, progress=progress)
        scores = segment.score(corpus, progress=progress) if args.masks else None
    note(f"Wrote {len(corpus.data)} mask(s) to {args.out}. {corpus.tuning}")
    if scores is not None:
        _print_scores(scores, args.json)
    elif args.json:
        print_json({"pictures": len(corpus.data), "tuning": asdict(corpus.tuning)})


def _print_scores(scores: "Scores", as_json: bool) -> None:
    report = scores.as_json()
    if as_json:
        print_json(report)
        return
    decoders = report["decoders"]
    rows = {name: [one["iou"][k] for one in decoders.values()] for k, name in enumerate(report["classes"])}
    totals = {
        title: [one[key] for one in decoders.values()]
        for title, key in (("mean IoU", "mean_iou"), ("surrogate gain", "surrogate_gain"))
    }
    width = max(map(len, [*rows, *totals]))
    print(" " * width + "".join(f"{name:>8}" for name in decoders))
    for title, values in (*rows.items(), *totals.items()):
        print(title.ljust(width) + "".join("       -" if v is None else f"{100 * v:8.2f}" for v in values))
    for name, one in decoders.items():
        if one["interval_over_map"]:
            low, high = (100 * end for end in one["interval_over_map"])
            lead = 100 * (one["mean_iou"] - decoders["map"]["mean_iou"])
            print(f"{name} - map: {lead:+.2f} (95% interval over pictures: {low:+.2f} to {high:+.2f})")
    print(f"calibration error: {100 * report['calibration_error']:.2f}%")
