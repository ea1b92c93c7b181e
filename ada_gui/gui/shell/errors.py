"""Errors that nothing caught: a dialog for the user, and a log for a bug report."""

import faulthandler
import logging
import sys
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from types import TracebackType

from ada_gui import __version__
from ada_gui.gui.jobs import Failure, log
from ada_gui.gui.settings import log_path
from ada_gui.gui.state import State

LOG_BYTES = 1_000_000


def log_unexpected_errors(state: State) -> None:
    # A home folder that cannot be written to is no reason not to start.
    with suppress(OSError):
        log_path().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(), maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8")
        handler.setFormatter(logging.Formatter(f"%(asctime)s ADA {__version__} %(message)s"))
        log.addHandler(handler)
        if handler.stream is not None and not faulthandler.is_enabled():
            faulthandler.enable(handler.stream)

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        state.failed.emit("", Failure(error))

    sys.excepthook = report
