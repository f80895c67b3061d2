"""Runs a model's Python inside a sandbox, one cell a request, and keeps its variables."""

import ast
import base64
import faulthandler
import io
import json
import linecache
import os
import resource
import signal
import sys
import tempfile
import traceback
from contextlib import suppress
from typing import Any, BinaryIO

from PIL import Image

Record = dict[str, Any]
MOST_IMAGES, LONGEST_SIDE, LARGEST_PNG = 8, 2048, 1 << 20
BACKEND = "shown_figures"
ENVIRONMENT = {
    "PATH": f"{os.path.dirname(sys.executable)}:/usr/bin:/bin",
    "HOME": tempfile.gettempdir(),
    "MPLBACKEND": f"module://{BACKEND}",
    # Each thread would take its own address space, which is what the limit on memory counts.
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1"),
}

shown: list[str] = []  # this cell's images, in base64


class Overtime(BaseException):
    """No Exception, so that the code's own handlers let it pass."""


def display(*values: Any) -> None:
    for value in values:
        if hasattr(value, "savefig"):
            value.savefig(file := io.BytesIO(), format="png", bbox_inches="tight")
            _show(Image.open(file))
        elif isinstance(value, Image.Image):
            _show(value)
        else:
            print(repr(value))


def _show(image: Image.Image, *_: Any, **__: Any) -> None:
    if len(shown) == MOST_IMAGES:
        return print(f"An image was left out, since one call shows at most {MOST_IMAGES}.")
    layer = image.convert("RGBA")
    layer.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    flat, file = Image.new("RGB", layer.size, "white"), io.BytesIO()
    flat.paste(layer, mask=layer)
    flat.save(file, "png")
    if file.tell() > LARGEST_PNG:
        flat.save(file := io.BytesIO(), "jpeg", quality=92)
    shown.append(base64.b64encode(file.getvalue()).decode())


def canvas() -> type:
    """For Matplotlib, which draws as it does without a screen, and shows a figure to the model."""
    from matplotlib.backend_bases import FigureManagerBase
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    class Manager(FigureManagerBase):
        @classmethod
        def pyplot_show(cls, *_: Any, **__: Any) -> None:
            from matplotlib import pyplot

            display(*map(pyplot.figure, pyplot.get_fignums()))
            pyplot.close("all")

        def show(self) -> None:
            display(self.canvas.figure)

    return type("Canvas", (FigureCanvasAgg,), {"manager_class": Manager})


class Kernel:
    def __init__(self, given: Record) -> None:
        self._limits, self._pid, self._cells = given, os.getpid(), 0
        os.environ.clear()
        os.environ.update(ENVIRONMENT)
        os.chdir(tempfile.mkdtemp())
        limits = {
            resource.RLIMIT_AS: given["memory"],
            resource.RLIMIT_FSIZE: given["disk"],
            resource.RLIMIT_NPROC: given["processes"],
            resource.RLIMIT_CORE: 0,
        }
        for name, most in limits.items():
            with suppress(ValueError):  # it is lower already
                resource.setrlimit(name, (most, most))
        Image.MAX_IMAGE_PIXELS = None
        Image.Image.show = _show  # type: ignore[assignment, method-assign]
        sys.path.append(tempfile.mkdtemp())
        with open(f"{sys.path[-1]}/{BACKEND}.py", "w") as backend:
            backend.write("from __main__ import canvas\nFigureCanvas = canvas()")
        files = (io.BytesIO(base64.b64decode(data)) for data in given["images"])
        images = [Image.open(file).convert("RGB") for file in files]
        self._variables = {"__name__": "__main__", "images": images, "display": display}
        self._output = io.FileIO(os.memfd_create("output"), "r+")  # which a full disk leaves alone

    def run(self, code: str) -> Record:
        shown.clear()
        self._output.seek(0)
        self._output.truncate()
        for descriptor in (1, 2):  # so that what its children print comes back too
            os.dup2(self._output.fileno(), descriptor)
        plain = io.FileIO(1, "w", closefd=False)
        sys.stdout = sys.stderr = io.TextIOWrapper(plain, "utf-8", "replace", write_through=True)
        error, is_late = "", False
        try:
            self._within_time(code)
        except Overtime:
            is_late = True
        except BaseException as failure:  # `exit` too
            error = _explained(failure)
        if os.getpid() != self._pid:  # a fork that ran to the cell's end
            os._exit(0)
        if self._limits["is_alone"] and self._pid == 2:  # in a namespace of its own
            with suppress(ProcessLookupError):
                os.kill(-1, signal.SIGKILL)
            with suppress(ChildProcessError):
                while os.wait():
                    pass
        text = _ends(self._output, self._limits["output"]) + error
        return {"text": text, "images": shown, "is_late": is_late}

    def _within_time(self, code: str) -> None:
        def interrupt(*_: Any) -> None:
            raise Overtime

        self._cells += 1
        name, seconds = f"<cell {self._cells}>", self._limits["timeout"]
        linecache.cache[name] = len(code), None, code.splitlines(True), name
        signal.signal(signal.SIGALRM, interrupt)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        # In a container, killing the command from outside may not end this process.
        faulthandler.dump_traceback_later(seconds + self._limits["grace"], exit=True)
        try:
            tree = ast.parse(code, name)
            last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
            exec(compile(tree, name, "exec"), self._variables)
            if isinstance(last, ast.Expr):  # its value is shown, as in a notebook
                value = eval(compile(ast.Expression(last.value), name, "eval"), self._variables)
                display(*([] if value is None else [value]))
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            if os.getpid() == self._pid:
                faulthandler.cancel_dump_traceback_later()


def _explained(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename.startswith("<cell")][-5:]
    return "".join([*traceback.format_list(own), *traceback.format_exception_only(error)])[-2000:]


def _ends(file: BinaryIO, most: int) -> str:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if size <= most:
        return file.read(most).decode(errors="replace")
    head = file.read(most // 2)
    file.seek(size - most // 2)
    return (head + b"\n...(truncated)...\n" + file.read(most // 2)).decode(errors="replace")


def main() -> None:
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as answers:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        kernel: Kernel | None = None
        for request in map(json.loads, requests):
            answer = kernel.run(request["code"]) if kernel else {}
            kernel = kernel or Kernel(request)
            answers.write(json.dumps(answer | {"id": request["id"]}).encode() + b"\n")
            answers.flush()


if __name__ == "__main__":
    main()
