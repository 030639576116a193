"""Running a small built model inside this process. Another process fetches and builds it."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from providers.base import ModelError, Status
from providers.local.process.supervisor import Kind, ModelProcess

if TYPE_CHECKING:
    import onnxruntime

T = TypeVar("T")


class InProcessModel(Generic[T]):
    """Holds what `load` makes of the model's folder, once that is built."""

    def __init__(self, *, kind: Kind, source: str, folder: Path, load: Callable[[Path], T]) -> None:
        self.process = ModelProcess(kind=kind, source=source, folder=folder)
        self._kind, self._folder, self._load = kind, folder, load
        self._loading = threading.Lock()
        self._model: T | None = None
        self._failure: Status | None = None

    def status(self) -> Status:
        if self._failure:
            return self._failure
        return Status("ready") if self._folder.exists() else self.process.status()

    def prepare(self) -> None:
        threading.Thread(target=self._warm, daemon=True).start()

    def wait_ready(self) -> None:
        if not self._folder.exists():
            self.process.wait_until(self._folder.exists)
        self.loaded()

    def loaded(self) -> T:
        """Raises ModelError while the model is being fetched or built, and when it can't be."""
        if self._model is not None:
            return self._model
        if not self._folder.exists():
            self.process.require(self._folder.exists)
        with self._loading:
            if self._model is None:
                try:
                    self._model = self._load(self._folder)
                except Exception as error:  # ONNX Runtime's errors share no narrower base.
                    detail = f"the {self._kind} can't be loaded; delete {self._folder} to rebuild it"
                    self._failure = Status("failed", detail=detail, code="server")
                    raise ModelError("server", detail) from error
                self._failure = None
            return self._model

    def _warm(self) -> None:
        # A failure shows in status(), and the next call tries again.
        with suppress(ModelError):
            self.loaded()


def open_session(path: Path) -> "onnxruntime.InferenceSession":
    # It takes a tenth of a second to import, and most commands run no model.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Requests already run side by side, and a short text is too little work to split.
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(path, options)
