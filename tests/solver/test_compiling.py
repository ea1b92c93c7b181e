from numba.core import caching

from ada_gui.solver.compiling import compiled


def test_with_no_writable_folder_a_function_still_compiles(monkeypatch):
    def refuse(locator):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)

    @compiled()
    def double(number):
        return 2 * number

    assert double(21) == 42 and double.stats.cache_path is None
