"""A frame's content that is no file of its own, and is made only when it is needed."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mimic_ros.util.errors import DamagedError


class Payload(ABC):
    """Stands in a `filepath`. It can be copied and pickled, and `save_scene` makes a file of it.

    Its content is an image's encoded bytes or pixels, a cloud's points, or a trace's messages. The
    points of an organised cloud have rows and columns.
    """

    __slots__ = ()

    @abstractmethod
    def make(self) -> Any:
        """The content."""

    @abstractmethod
    def __str__(self) -> str:
        """Where it comes from, as errors name it."""

    def __repr__(self) -> str:
        return f"<{self}>"

    @property
    def rank(self) -> int:
        """Making contents in rising rank reads their source from front to back. Equal ones share work."""
        return 0

    @property
    def slow(self) -> bool:
        """Whether making it is worth a thread."""
        return False

    @property
    def file(self) -> Path | None:
        """The file that it is made from, if that holds nothing else."""
        return None

    def measured(self, frame: Any, content: Any) -> Any:
        """The frame with what only its content tells, such as the middle of a sweep."""
        return frame

    def content(self) -> Any:
        """What `make` gives. If that is damaged, the error names this payload."""
        try:
            return self.make()
        except DamagedError as error:
            raise DamagedError(error.cause, self) from None


class Computed(Payload):
    """What a function makes of a file or of another payload. The function must be picklable."""

    __slots__ = ("_function", "_origin", "_slow")

    def __init__(
        self, origin: "Path | Payload | str", function: Callable[[], Any], *, slow: bool = False
    ) -> None:
        self._origin, self._function, self._slow = origin, function, slow

    def make(self) -> Any:
        return self._function()

    def __str__(self) -> str:
        return str(self._origin)

    @property
    def rank(self) -> int:
        return self._origin.rank if isinstance(self._origin, Payload) else 0

    @property
    def slow(self) -> bool:
        return self._slow or is_slow(self._origin)

    @property
    def file(self) -> Path | None:
        return None if isinstance(self._origin, str) else file_of(self._origin)

    def measured(self, frame: Any, content: Any) -> Any:
        return self._origin.measured(frame, content) if isinstance(self._origin, Payload) else frame


def is_slow(source: object) -> bool:
    """Whether a `filepath` is worth a thread."""
    return isinstance(source, Payload) and source.slow


def file_of(source: Path | Payload) -> Path | None:
    """The file behind a `filepath`, unless that is a bag."""
    return source.file if isinstance(source, Payload) else source


class InMemory(Payload):
    """Pixels or points that a program has made."""

    __slots__ = ("_content",)

    def __init__(self, content: Any) -> None:
        self._content = content

    def make(self) -> Any:
        return self._content

    def __str__(self) -> str:
        return f"an array of shape {self._content.shape}"
