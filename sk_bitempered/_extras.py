"""Say which extra to install when an optional package is missing."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports that this extra provides."""
    try:
        yield
    except ImportError as error:
        raise type(error)(
            f"{error}. This needs the {extra} extra: "
            f'pip install "sk-bitempered[{extra}]"',
            name=error.name,
        ) from error
