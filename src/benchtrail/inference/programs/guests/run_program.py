"""Runs a user's agent, adapter or tool. It reads one JSON request a line, and answers each."""

import asyncio
import atexit
import base64
import faulthandler
import importlib.util
import inspect
import io
import json
import os
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from functools import cache, cached_property, partial, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_type_hints

if TYPE_CHECKING:
    from openai import OpenAI
    from PIL.Image import Image

    from benchtrail.inference.programs.guests import uses
elif __name__ == "__main__":  # `multiprocessing` may load this file again, under another name
    import uses

Record = dict[str, Any]
FRAMES_SHOWN, SECONDS_TO_END = 12, 2
# These say that a tool is broken. Any other error is taken for the fault of its arguments.
BROKEN = (OSError, ImportError, MemoryError, NameError)


class Sample:
    """What an agent is given."""

    def __init__(self, given: Record) -> None:
        self.id, self.task, self.repeat = given["sample_id"], given["task"], given["repeat"]
        self.prompt, self.messages = given["prompt"], given["messages"]
        self.model, self.base_url = given["model"], given.get("base_url")
        own = self.messages[-1]["content"]
        self._urls = [part["image_url"]["url"] for part in own if part["type"] == "image_url"]

    @cached_property
    def images(self) -> list["Image"]:
        return [_opened(url.partition(",")[2]) for url in self._urls]

    @cached_property
    def client(self) -> "OpenAI":
        if not self.base_url:
            raise RuntimeError("`sample.client` needs `model` and an address in the agent's entry.")
        with _making:
            return _client().with_options(base_url=self.base_url)


_making = threading.Lock()
_awaiting: dict[int, Any] = {}  # by thread, its latest coroutine


@cache
def _client() -> "OpenAI":
    """One for all samples. The run keeps the key, the timeouts and the retries."""
    from openai import OpenAI

    return OpenAI(api_key="unused", base_url="http://127.0.0.1:0", timeout=None, max_retries=0)


def _opened(data: str) -> "Image":
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None
    return Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB")


def _agent(found: Any, args: Record) -> Callable[[Record], Record]:
    is_class = inspect.isclass(found)
    if not is_class:
        inspect.signature(found).bind(None, **args)  # so that a misspelt one stops it now
    solve = found(**args) if is_class else partial(found, **args)
    return lambda given: _answer(solve(Sample(given)))


def _adapter(found: Any, args: Record) -> Callable[[Record], Record]:
    is_class = inspect.isclass(found)
    predict = (found(**args) if is_class else found(args)).predict

    def solve(given: Record) -> Record:
        sample = Sample(given)
        return _answer(predict(next(iter(sample.images), None), sample.prompt))

    return solve


def _answer(result: Any) -> Record:
    result = _awaited(result)
    said = result if isinstance(result, dict) else {"text": result}
    text, reasoning = said.get("text"), said.get("reasoning")
    if not isinstance(text, str) or not isinstance(reasoning, str | None):
        raise TypeError(f"Return a text, or a dict with `text`. It gave {result!r:.200}.")
    return {"text": text, "reasoning": reasoning}


def _awaited(result: Any) -> Any:
    if not inspect.iscoroutine(result):
        return result
    with _making:
        loop = _loop()
    _awaiting[threading.get_ident()] = result
    return asyncio.run_coroutine_threadsafe(result, loop).result()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """One for all samples, since they may share a client or a lock that belongs to it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


class Tool:
    def __init__(self, function: Callable[..., Any]) -> None:
        from pydantic import Field, create_model

        every = inspect.signature(function).parameters.values()
        parameters = {p.name: p for p in every if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
        self._function, self._takes_images = function, bool(parameters.pop("images", None))
        untyped = [name for name, given in parameters.items() if given.annotation is given.empty]
        if untyped or not inspect.getdoc(function):
            raise TypeError(
                f"A tool needs {f'a type for {untyped[0]}' if untyped else 'a docstring'}."
            )
        function.__annotations__.pop("images", None)  # their types need not be imported
        function.__annotations__.pop("return", None)
        types = get_type_hints(function, include_extras=True)
        fields: Record = {
            name: (types[name], Field() if given.default is given.empty else given.default)
            for name, given in parameters.items()
        }
        self._arguments = create_model(function.__name__, __config__={"extra": "forbid"}, **fields)

    def schema(self) -> Record:
        described = {"name": self._function.__name__, "description": inspect.getdoc(self._function)}
        return described | {"parameters": self._arguments.model_json_schema()}

    def __call__(self, given: Record) -> Record:
        from pydantic import ValidationError

        try:
            arguments = dict(self._arguments.model_validate(given["arguments"]))
        except ValidationError as failure:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in failure.errors())
            return {"parts": [{"text": f"Error: {' '.join(faults)}"}]}
        if self._takes_images:
            arguments["images"] = list(map(_opened, given["images"]))
        try:
            result = _awaited(self._function(**arguments))
        except BROKEN:
            raise
        except Exception as error:
            traceback.print_exc()
            return {"parts": [{"text": f"Error: {type(error).__name__}: {error}"}], "raised": True}
        return {"parts": list(map(_part, result if isinstance(result, list | tuple) else [result]))}


def _part(value: Any) -> Record:
    from PIL import Image

    if not isinstance(value, Image.Image):
        return {"text": "" if value is None else str(value)}
    file = io.BytesIO()
    (value if value.mode in ("RGB", "RGBA", "L") else value.convert("RGBA")).save(file, "png")
    return {"image": base64.b64encode(file.getvalue()).decode()}


def _imported(place: str, is_file: bool) -> Any:
    """A file's neighbours can be imported, as a script's can."""
    if not is_file:
        return importlib.import_module(place)
    path = Path(place)
    name, top = path.stem, path.parent
    while (top / "__init__.py").exists():
        name, top = f"{top.name}.{name}", top.parent
    sys.path[:0] = [str(top)]
    sys.path.append(str(path.parent))
    if name in sys.modules or name in sys.stdlib_module_names or "." in path.stem:
        name = f"benchtrail_{path.stem.replace('.', '_')}"
    elif "." in name:
        return importlib.import_module(name)
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Worker:
    def __init__(self) -> None:
        self._requests, self._answers = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)  # what the program prints goes to its log
        self._waiting = queue.SimpleQueue[Record | None]()
        self._threads: dict[int, int] = {}  # by request
        self._writing = threading.RLock()
        self._reported: Record = {}

    def run(self) -> None:
        first = json.loads(self._requests.readline())
        sys.path[0] = os.getcwd()
        if "survey" in first:
            sys.path[:0] = first["folders"]
            return self._say(uses.survey(**first["survey"]))
        self._uses = uses.Uses(first["watched"], first["ignored"], first["paths_in_args"])
        self._uses.watch(first["place"], first["is_file"])
        threading.Thread(target=self._read, daemon=True).start()
        self._answer(first, self._load)
        self._work()  # on the thread that loaded it, where PyTorch keeps its modes
        atexit._run_exitfuncs()  # now, so that what they write is reported
        self._answer({"id": None}, lambda _: {})

    def _load(self, given: Record) -> Record:
        module = _imported(given["place"], given["is_file"])
        found: Any = reduce(getattr, given["name"].split("."), module)
        if given["kind"] == "tool":
            self._solve: Callable[[Record], Record] = (tool := Tool(found))
            return {"schema": tool.schema()}
        self._solve = (_adapter if given["kind"] == "adapter" else _agent)(found, given["args"])
        lanes = given["lanes_of_a_class" if inspect.isclass(found) else "lanes"]
        for _ in range(lanes - 1):
            threading.Thread(target=self._work, daemon=True).start()
        return {"lanes": lanes}

    def _read(self) -> None:
        for request in map(json.loads, self._requests):
            if "stack_of" in request:
                self._answer(request, self._stack)
            else:
                self._waiting.put(request)
        self._waiting.put(None)  # the job has ended, even if it was killed
        time.sleep(SECONDS_TO_END)
        os.killpg(0, signal.SIGKILL)

    def _stack(self, request: Record) -> Record:
        thread = self._threads.get(request["stack_of"], 0)
        frame = getattr(_awaiting.get(thread), "cr_frame", None) or sys._current_frames().get(
            thread
        )
        return {"stack": _shown(traceback.extract_stack(frame) if frame else [])}

    def _work(self) -> None:
        while request := self._waiting.get():
            self._answer(request, self._solve)
        self._waiting.put(None)

    def _answer(self, request: Record, perform: Callable[[Record], Record]) -> None:
        self._threads[request["id"]] = threading.get_ident()
        try:
            answer = perform(request)
        except BaseException as error:  # `sys.exit` too
            traceback.print_exc()
            words = "".join(traceback.format_exception_only(error)).strip()
            answer = {"error": words, "stack": _shown(traceback.extract_tb(error.__traceback__))}
        del self._threads[request["id"]]
        with self._writing:
            if (used := self._uses.report()) != self._reported:
                answer["uses"] = self._reported = used
            self._say(answer | {"id": request["id"]})

    def _say(self, answer: Record) -> None:
        with self._writing:
            self._answers.write(json.dumps(answer).encode() + b"\n")
            self._answers.flush()


def _shown(frames: list[traceback.FrameSummary]) -> str:
    ours = str(Path(__file__).parent), "<frozen", threading.__file__, importlib.__path__[0]
    own = [frame for frame in frames if not frame.filename.startswith(ours)][-FRAMES_SHOWN:]
    return "".join(traceback.format_list(own)).replace(os.path.join(os.getcwd(), ""), "")


if __name__ == "__main__":
    del sys.modules["uses"]  # the name is the program's to take
    faulthandler.enable(all_threads=False)
    Worker().run()
