"""Take back the last save to a dataset's own files. Run it again to go one save further back."""

import argparse
from pathlib import Path

from ada_gui.cli.common import progress_bar
from ada_gui.core.backups import backup_folder, backups_of, read_backup, restore
from ada_gui.core.errors import AdaError
from ada_gui.core.words import count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "dataset", type=Path, help="the dataset's folder or annotation file, or one of its backups"
    )
    parser.add_argument("--list", action="store_true", help="list its backups, and restore nothing")
    parser.add_argument(
        "--force", action="store_true", help="also restore files that were edited after the save"
    )


def run(args: argparse.Namespace) -> int:
    is_backup = args.dataset.resolve().parent == backup_folder().resolve()
    backups = [read_backup(args.dataset)] if is_backup else backups_of(args.dataset)
    if args.list:
        for backup in backups:
            state = ", cut short" if backup.unfinished else ""
            print(f"{backup.time}  {count(len(backup.files), 'file')}{state}  {backup.path}")
        return 0
    if not backups:
        raise AdaError(f"{args.dataset}: has no backup to restore. ADA keeps them in {backup_folder()}.")
    backup = backups[0]
    with progress_bar() as progress:
        restored = restore(backup, force=args.force, progress=progress)
    print(f"Restored {count(len(restored), 'file')} of {backup.source} as before the save of {backup.time}")
    return 0
