"""Find copies of a picture however they were altered, neighbouring frames, and their leaks across splits."""

import argparse
from typing import Any

from ada_gui.cli.common import add_dataset_arguments, dataset_from, print_json, printable, progress_bar
from ada_gui.core.splits import splits_by_image
from ada_gui.core.words import listed
from ada_gui.workflows.copies.groups import Duplicates, Group, find_duplicates
from ada_gui.workflows.health import copy_concerns

GROUPS_SHOWN, DISAGREEMENTS_SHOWN = 20, 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dataset_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print every group as JSON")


def run(args: argparse.Namespace) -> int:
    dataset = dataset_from(args)
    with progress_bar() as progress:
        found = find_duplicates(dataset, progress=progress)
    if args.json:
        print_json(_as_json(found))
        return 0
    for group in found.groups[:GROUPS_SHOWN]:
        where = f" in {', '.join(group.roles)}" if group.leaks else ""
        print(printable(f"{group}{where}: {listed([dataset.images[i].name for i in group.images], 3)}"))
        for each in group.disagreements[:DISAGREEMENTS_SHOWN]:
            print(printable(f"  {each.in_words(dataset)}"))
    if len(found.groups) > GROUPS_SHOWN:
        print(f"… and {len(found.groups) - GROUPS_SHOWN:,} more groups; --json lists them all.")
    print("\n".join(each.words for each in copy_concerns(found)) or "No copies, and no neighbouring frames.")
    if any(group.leaks for group in found.groups):
        print("`ada split` makes splits that keep each group on one side.")
    return 0


def _as_json(found: Duplicates) -> dict[str, Any]:
    dataset, rows = found.dataset, found.dataset.annotations
    homes, ids = splits_by_image(dataset.splits, len(dataset.images)), rows.ids.tolist()

    def names(group: Group) -> list[str]:
        return [dataset.images[image].name for image in group.images]

    return {
        "groups": list(map(names, found.of_kind("copies"))),
        "neighbours": list(map(names, found.of_kind("frames"))),
        "leaks": [
            {"kind": group.kind, "pictures": names(group), "splits": [homes[image] for image in group.images]}
            for group in found.groups
            if group.leaks
        ],
        "disagreements": [
            {
                "kind": each.kind,
                "picture": dataset.images[rows.image[each.row]].name,
                "annotation_id": ids[each.row],
                "other_picture": dataset.images[each.other_image].name,
                "other_annotation_id": None if each.other_row is None else ids[each.other_row],
                "reason": each.in_words(dataset),
            }
            for group in found.groups
            for each in group.disagreements
        ],
    }
