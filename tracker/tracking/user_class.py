"""Other people's tracker classes, loaded from a file and put behind our interface."""

import inspect
import random
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import cv2
import numpy as np

from tracker.errors import InputError
from tracker.estimate import Box, Estimate, State
from tracker.tracking.base import Image, Tracker
from tracker.tracking.dependencies import Sources, digest_of, noting_reads, stamp_of, unchanged
from tracker.tracking.settings import Settings

_NOT_THEIRS = {"tracker", *sys.stdlib_module_names}  # which may lie below a home folder too


class UserModule:
    """A user's file, with what it has imported and read."""

    _loaded: "dict[Path, UserModule]" = {}  # noqa: RUF012

    def __init__(self, file: Path) -> None:
        self._folder = file.parent
        self._sources = {str(file): digest_of(file)}
        self._earlier = set(sys.modules)
        self._own: list[str] = []
        self._module = ModuleType(f"sparsetrack_user_{file.stem}")
        self._module.__file__ = str(file)

    @classmethod
    def load(cls, file: Path) -> "UserModule":
        """One is loaded at a time: two users' folders may well both have a `utils`."""
        if file in cls._loaded and unchanged(cls._loaded[file].sources()):
            return cls._loaded[file]
        while cls._loaded:
            cls._loaded.popitem()[1]._unload()
        loaded = cls(file)
        sys.path.insert(0, str(file.parent))
        sys.modules[loaded._module.__name__] = loaded._module
        try:
            # From the text itself: cached bytecode misses an edit within the same second.
            with loaded.running():
                exec(compile(file.read_bytes(), file, "exec"), vars(loaded._module))
        except BaseException:
            loaded._unload()
            raise
        cls._loaded[file] = loaded
        return loaded

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around each call of the user's code. Standard output may carry a track, or TraX."""
        with noting_reads(self._sources), redirect_stdout(sys.stderr):
            yield

    def sources(self) -> Sources:
        for name in sys.modules.keys() - self._earlier:
            self._earlier.add(name)
            file = Path(getattr(sys.modules[name], "__dict__", {}).get("__file__") or "")
            mine = file.is_relative_to(self._folder) and "site-packages" not in file.parts
            if mine and file.is_file() and name.partition(".")[0] not in _NOT_THEIRS:
                self._own.append(name)
                self._sources.setdefault(str(file), digest_of(file))
            elif "site-packages" in file.parts and "." not in name and file.is_file():
                self._sources.setdefault(str(file), stamp_of(file))  # installing rewrites it
        return dict(self._sources)

    def create(self, name: str, settings: Mapping[str, Any], seed: int) -> Tracker:
        kind = getattr(self._module, name, None)
        if kind is None:
            raise InputError(f"{self._module.__file__} has no class {name}.")
        random.seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002 (the generator that other people's code uses)
        signature = inspect.signature(kind)
        arguments = {**({"seed": seed} if "seed" in signature.parameters else {}), **settings}
        try:
            signature.bind(**arguments)
        except TypeError as error:
            raise InputError(f"{name} cannot be made with these settings: {error}.") from None
        with self.running():
            return UserTracker(kind(**arguments), self)

    def _unload(self) -> None:
        self.sources()
        with suppress(ValueError):  # its code may have changed the path itself
            sys.path.remove(str(self._folder))
        for name in self._own:
            sys.modules.pop(name, None)


class UserTracker(Tracker[Settings]):
    """`update` may return a box, an Estimate, OpenCV's `(found, box)`, or None for lost."""

    def __init__(self, model: Any, module: UserModule) -> None:
        super().__init__(Settings())
        self._model, self._module = model, module
        self._got10k = any(kind.__module__.startswith("got10k.") for kind in type(model).__mro__)

    def sources(self) -> Sources:
        """The files that its results depend on."""
        return self._module.sources()

    def _start(self, frame: Image, box: Box, time_s: float | None) -> None:
        self._box = box
        with self._module.running():
            self._model.init(self._picture(frame), np.array(box) if self._got10k else box)

    def _follow(self, frame: Image, time_s: float | None) -> Estimate:
        with self._module.running():
            answer = self._model.update(self._picture(frame))
        estimate = _as_estimate(answer)
        if estimate is None or not np.isfinite(estimate.box).all():
            return Estimate(self._box, confidence=0.0, state=State.LOST)
        self._box = estimate.box
        return estimate

    def _picture(self, frame: Image) -> Any:
        """A three-channel copy that the class may draw on; got10k's trackers take PIL images."""
        bgr = cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR) if frame.shape[2] == 1 else frame.copy()
        if not self._got10k:
            return bgr
        import PIL.Image

        return PIL.Image.fromarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))


def _as_estimate(answer: Any) -> Estimate | None:
    """What `update` returned, in plain numbers; None if the target is lost."""
    found = answer
    try:
        if isinstance(answer, tuple | list) and len(answer) == 2 and _is_flag(answer[0]):
            found = answer[1] if answer[0] else None
        if found is None:
            return None
        given = found if isinstance(found, Estimate) else Estimate(found)
        x, y, w, h = np.asarray(given.box, dtype=np.float64).reshape(4).tolist()
        angle, confidence = float(given.angle), float(given.confidence)
        return Estimate((x, y, w, h), angle, confidence, State(given.state))
    except (TypeError, ValueError):
        shown = " ".join(repr(answer).split())
        raise InputError(
            f"update returned {shown:.60}, not x, y, w, h. To give a score too, return "
            "tracker.Estimate(box, confidence=score)."
        ) from None


def _is_flag(value: Any) -> bool:
    return isinstance(value, int | np.integer | np.bool_) and value in (0, 1)
