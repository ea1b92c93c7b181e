"""Garbage collection on the GUI thread only: a widget that is finalised on a worker thread crashes Qt."""

import gc
import sys
import time

from PySide6.QtCore import QObject, QTimer

INTERVAL_MS = 200
NEW_MODULES = 10
FULL_COLLECTION_SHARE = 0.002
"""Of the time. It spaces out full collections when a large dataset makes them slow."""


class Collector(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        self._modules = 0
        self._next_full = time.monotonic() + 10
        timer = QTimer(self)
        timer.timeout.connect(self._collect)
        timer.start(INTERVAL_MS)

    def _collect(self) -> None:
        start = time.monotonic()
        if len(sys.modules) >= self._modules + NEW_MODULES:
            # What an import makes lives for ever, and walking torch's share of it takes 0.4 s.
            self._modules = len(sys.modules)
            gc.freeze()
        elif start > self._next_full:
            gc.collect()
            self._next_full = start + max(10, (time.monotonic() - start) / FULL_COLLECTION_SHARE)
        elif gc.get_count()[0] > gc.get_threshold()[0]:
            gc.collect(0)
