"""Compare two label sets of the same images: two datasets, or two raters in one file."""

import argparse
from pathlib import Path
from typing import Any

from ada_gui.cli.common import add_dataset_arguments, dataset_from, names, print_json, progress_bar
from ada_gui.core.errors import AdaError
from ada_gui.formats.sources import check_output
from ada_gui.labels.findings_file import write_findings
from ada_gui.workflows.compare import DEFAULT_IOU, Agreement, Comparison, compare, compare_raters, open_other
from ada_gui.workflows.report import write_report
from ada_gui.workflows.review import Queue, Review

_LISTED = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dataset_arguments(parser)
    parser.add_argument("other", nargs="?", type=Path, help="the second label set, in any format")
    parser.add_argument("--by", metavar="FIELD", help="in one file, the field that says who drew each box")
    parser.add_argument(
        "--raters", type=names, default=(), metavar="A,B", help="which two values of that field"
    )
    parser.add_argument(
        "--iou", type=float, default=DEFAULT_IOU, help="boxes agree from this IoU on (default %(default)s)"
    )
    parser.add_argument("-o", "--out", type=Path, help="write the disagreements as a findings file")
    parser.add_argument("--report", type=Path, help="write a self-contained HTML report")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")


def run(args: argparse.Namespace) -> int:
    if bool(args.other) == bool(args.by) or (args.raters and not args.by):
        raise AdaError(f"{args.dataset}: name either a second label set, or a field as in `--by rater_id`.")
    dataset = dataset_from(args)
    with progress_bar() as progress:
        other = None if args.by else open_other(args.other, dataset, progress=progress)
        for out in filter(None, (args.out, args.report)):
            for each in filter(None, (dataset, other)):
                check_output(out, each)
        if other is None:
            result = compare_raters(dataset, args.by, args.raters, iou=args.iou, progress=progress)
        else:
            result = compare(dataset, other, iou=args.iou, progress=progress)
        if args.out:
            write_findings(args.out, result.findings.flagged(), result.dataset)
        if args.report:
            queue = Queue(Review(result.dataset), result.findings)
            write_report(queue, args.report, comparison=result, progress=progress)
    if args.json:
        print_json(_summary(result))
    else:
        _print_summary(result)
    return 0


def _figures(agreement: Agreement) -> dict[str, float]:
    return {"agreement": agreement.f1, **agreement._asdict()}


def _summary(result: Comparison) -> dict[str, Any]:
    return {
        "names": result.names,
        "iou": result.iou,
        "images": result.images,
        "images_left_out": result.images_left_out,
        **_figures(result.total),
        "mean_iou": result.mean_iou,
        "classes": {name: _figures(agreement) for name, agreement in result.by_class.items()},
    }


def _print_summary(result: Comparison) -> None:
    total, (first, second) = result.total, result.names
    print(result.summary())
    for count, words in (
        (total.agreed, "pairs agree"),
        (total.misplaced, "pairs are drawn differently"),
        (total.wrong_class, "pairs differ in class"),
        (total.only_first, f"boxes are only in {first}"),
        (total.only_second, f"boxes are only in {second}"),
    ):
        print(f"  {count:>7,}  {words}")
    if result.mean_iou is not None:
        print(f"Pairs of one class have a mean IoU of {result.mean_iou:.3f}")
    if result.images_left_out:
        print(f"Left out: {result.images_left_out:,} image(s) that only one of them has labelled")
    disputed = {name: each.disputed for name, each in result.by_class.items()}
    if worst := sorted(filter(disputed.get, disputed), key=lambda name: -disputed[name])[:_LISTED]:
        print("\nClasses with the most disputed boxes (boxes, agreement)")
        for name in worst:
            print(f"  {disputed[name]:>7,}  {result.by_class[name].f1:>6.1%}  {name}")
