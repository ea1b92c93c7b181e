"""Export a dataset with a saved review's corrections. The source is never changed."""

import argparse
from collections import Counter
from pathlib import Path

from ada_gui.cli.common import note, progress_bar
from ada_gui.core.errors import AdaError
from ada_gui.core.words import count
from ada_gui.formats import WRITABLE_FORMATS, open_dataset
from ada_gui.workflows.review import export_review, open_review

_LISTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, help="a dataset's folder or annotation file")
    parser.add_argument("review", type=Path, help="a review, from File > Save Review As")
    parser.add_argument("out", type=Path, help="a new folder, or a lone .json, .xml or .csv file")
    parser.add_argument("--to", choices=WRITABLE_FORMATS, help="the format to write (default: the source's)")
    parser.add_argument("--images", type=Path, help="the picture folder, if it is not in its usual place")
    parser.add_argument("--no-images", action="store_true", help="write the labels only")
    parser.add_argument(
        "--strict", action="store_true", help="write nothing if any decision no longer applies"
    )


def run(args: argparse.Namespace) -> int:
    with progress_bar() as progress:
        review = open_review(open_dataset(args.dataset, images=args.images, progress=progress), args.review)
        stale = review.stale
        for each in stale[:_LISTED]:
            note(str(each))
        if stale and not review.decisions and not review.done:
            raise AdaError(
                f"{args.review}: none of its decisions fits {args.dataset}. Name the dataset it was made on."
            )
        if stale and args.strict:
            raise AdaError(
                f"{args.review}: {len(stale):,} decision(s) no longer apply. Leave out --strict to go on."
            )
        export = export_review(review, args.out, args.to, copy_images=not args.no_images, progress=progress)
    for text in export.notes:
        note(text)
    print(f"Wrote {export.out} with {count(len(export.changes), 'change')}, listed in {export.changes_path}")
    for change, times in Counter(each.change for each in export.changes).most_common():
        print(f"  {times:>7,}  {change}")
    if stale:
        print(f"  {len(stale):>7,}  not applied, because the labels have changed since")
    return 0
