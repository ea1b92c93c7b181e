"""Keeping numpy's threads out of torch's way."""

import threading
import weakref
from functools import cache

from threadpoolctl import ThreadpoolController


class _SerialBlas:
    """Each pool's idle threads spin. Where calls alternate, the two pools make each other 3 times slower."""

    def __init__(self) -> None:
        # A BLAS that runs on OpenMP shares torch's pool, and may be the very one that torch calls.
        self._pools = ThreadpoolController().select(threading_layer="pthreads")
        self._lock, self._holders = threading.RLock(), 0

    def hold(self) -> None:
        with self._lock:
            self._holders += 1
            if self._holders == 1:
                self._limit = self._pools.limit(limits=1)

    def release(self) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._limit.restore_original_limits()


_creation = threading.Lock()
_serial_blas = cache(_SerialBlas)


def serial_blas_during(owner: object) -> None:
    """Run numpy's products on one thread for as long as the owner lives."""
    with _creation:
        blas = _serial_blas()
    blas.hold()
    weakref.finalize(owner, blas.release)
