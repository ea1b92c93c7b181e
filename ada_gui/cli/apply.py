"""Apply a saved review's corrections: to a new copy of the dataset, or in place to its label files."""

import argparse
import shlex
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ada_gui.cli.common import add_boxless_argument, note, printable, progress_bar
from ada_gui.core.errors import AdaError
from ada_gui.core.words import count
from ada_gui.formats import WRITABLE_FORMATS, open_dataset
from ada_gui.formats.exporting import foresee_export, output_form
from ada_gui.labels.changes import Change
from ada_gui.workflows.review import Review, corrected_dataset, export_review, open_review
from ada_gui.workflows.save import plan_save, save, take_back_unfinished

_LISTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, help="a dataset's folder or annotation file")
    parser.add_argument("review", type=Path, help="a review, from File > Save Review As")
    parser.add_argument("out", nargs="?", type=Path, help="a new folder, or a lone .json, .xml or .csv file")
    parser.add_argument(
        "--in-place",
        action="store_true",
        help="change the dataset's own label files; `ada restore` takes it back",
    )
    parser.add_argument("--dry-run", action="store_true", help="show what would change, and write nothing")
    parser.add_argument("--to", choices=WRITABLE_FORMATS, help="the format to write (default: the source's)")
    parser.add_argument("--images", type=Path, help="the picture folder, if it is not in its usual place")
    add_boxless_argument(parser)
    parser.add_argument("--no-images", action="store_true", help="write the labels only")
    parser.add_argument(
        "--strict", action="store_true", help="write nothing if any decision no longer applies"
    )
    parser.set_defaults(misuse=parser.error)


def run(args: argparse.Namespace) -> int:
    if bool(args.out) == args.in_place:
        args.misuse("name either a place to write to (OUT), or --in-place")
    if args.in_place and args.to:
        args.misuse("--in-place keeps the dataset's format, so it takes no --to")
    for line in take_back_unfinished(args.dataset) if args.in_place and not args.dry_run else ():
        note(line)
    with progress_bar() as progress:
        review = open_review(
            open_dataset(args.dataset, images=args.images, boxless=args.boxless, progress=progress),
            args.review,
        )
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
    lines = (_save if args.in_place else _export)(review, args)
    if review.done:
        lines.append(f"  {review.done:>7,}  in the dataset already")
    if stale:
        lines.append(f"  {len(stale):>7,}  not applied, because the labels have changed since")
    print("\n".join(map(printable, lines)))
    return 0


def _export(review: Review, args: argparse.Namespace) -> list[str]:
    dataset, changes = corrected_dataset(review)
    format, lone = output_form(dataset, args.out, args.to)
    copy_images = not args.no_images and not lone
    with progress_bar() as progress:
        foreseen = foresee_export(dataset, format, lone=lone, copy_images=copy_images, progress=progress)
    for text in foreseen:
        note(text)
    if args.dry_run:
        return [f"Would write {args.out} with {count(len(changes), 'change')}", *_tally(changes)]
    with progress_bar() as progress:
        export = export_review(review, args.out, args.to, copy_images=copy_images, progress=progress)
    for text in (text for text in export.notes if text not in foreseen):
        note(text)
    written = (
        f"Wrote {export.out} with {count(len(export.changes), 'change')}, listed in {export.changes_path}"
    )
    return [written, *_tally(export.changes)]


def _save(review: Review, args: argparse.Namespace) -> list[str]:
    with progress_bar() as progress:
        plan = plan_save(review, progress=progress)
    for text in plan.notes:
        note(text)
    if not plan.files:
        return [f"Nothing to save: no file of {args.dataset} would change"]
    what = f"{count(len(plan.changes), 'change')} to {count(len(plan.files), 'file')} of {args.dataset}"
    lines = _tally(plan.changes)
    if plan.renumbered:
        lines += ["Class indices", *(f"  {line}" for line in plan.index_lines())]
    if args.dry_run:
        for file, heading in zip(plan.files, plan.file_lines(), strict=True):
            lines += ["", heading, *plan.diff(file)]
        return [f"Would save {what}", *lines]
    with suppress(
        AdaError, OSError
    ):  # The window's own review then knows its decisions by their boxes alone.
        open_review(review.dataset).note_saving(review)
    with progress_bar() as progress:
        backup = save(plan, images=args.images, progress=progress)
    assert backup is not None
    note(f"Backed up to {backup.path}. To take this back: ada restore {shlex.quote(str(args.dataset))}")
    more = [f"  and {len(plan.files) - _LISTED:,} more"] if len(plan.files) > _LISTED else []
    return [f"Saved {what}", *(f"  {line}" for line in plan.file_lines()[:_LISTED]), *more, *lines]


def _tally(changes: Sequence[Change]) -> list[str]:
    return [
        f"  {times:>7,}  {change}" for change, times in Counter(each.change for each in changes).most_common()
    ]
