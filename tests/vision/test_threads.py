import pytest
from threadpoolctl import ThreadpoolController

from ada_gui.core.model import starter_model
from ada_gui.vision import threads
from ada_gui.workflows.scenes import describer_of


def test_numpy_gets_its_threads_back_when_the_last_describer_goes(monkeypatch):
    pools = ThreadpoolController().select(threading_layer="pthreads")
    if not pools.info():
        pytest.skip("numpy's BLAS has no pool of its own")
    blas = threads._SerialBlas()
    monkeypatch.setattr(threads, "_serial_blas", lambda: blas)

    def counts():
        return {pool["num_threads"] for pool in pools.info()}

    with pools.limit(limits=2):
        first, second = describer_of(starter_model()), describer_of(starter_model())
        del first
        assert counts() == {1}
        del second
        assert counts() == {2}
