"""Failures that users are expected to meet, and how they are put into words."""


class AdaError(Exception):
    """An expected failure. Its message is one line that names the file, the cause and the remedy."""


class BadArgument(AdaError, ValueError):
    """An array or option that makes no sense."""


class ImageError(AdaError):
    """One picture cannot be read. A job over many pictures reports it and goes on."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the workflow that called it."""


def explain(error: BaseException) -> str | None:
    """One line for a failure that is not a bug in ADA, or None for one that is."""
    if isinstance(error, AdaError):
        return str(error)
    # torch reports a failed allocation as a plain RuntimeError.
    allocation_failed = isinstance(error, RuntimeError) and any(
        words in str(error) for words in ("out of memory", "can't allocate memory", "not enough memory")
    )
    if allocation_failed and any(maker in str(error) for maker in ("CUDA", "MPS")):
        return "The GPU ran out of memory. Stop what else is using it, or start ADA with ADA_DEVICE=cpu."
    if isinstance(error, MemoryError) or allocation_failed:
        return "Ran out of memory. Close other programs, or use fewer images or classes."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return None
