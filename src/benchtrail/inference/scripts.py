"""The local scripts, templates and settings that a `serve` command names."""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from benchtrail.config.schema import Model
from benchtrail.core.hashing import sha256
from benchtrail.core.workspace import Workspace

CODE = (".py", ".sh", ".bash", ".js", ".mjs", ".ts", ".rb", ".pl", ".jl", ".lua")
TEMPLATES = (".jinja", ".jinja2", ".j2", ".tmpl", ".tpl", ".template", ".gbnf")
SETTINGS = (".yaml", ".yml", ".toml", ".json", ".ini", ".cfg", ".conf")
# Any other file may be one that the server writes, so its name or its option has to tell.
READ = re.compile(r"prompt|template|system|instruction|grammar|modelfile", re.IGNORECASE)
WRITTEN = re.compile(r">|(?<![a-z])(log(s|file)?|out(put)?|pid|cache|stats|metrics|jsonl)(?![a-z])")
MODULE = re.compile(r"([\w.]+):[\w.()]+")  # as uvicorn takes it
MOUNTS = ("-v", "-B", "--volume", "--mount", "--bind")
ADAPTERS = re.compile(r"lora-(modules|paths)")
HERE = re.compile(r"\$\(pwd\)|`pwd`|\$PWD\b|\$\{PWD\}")
LONGEST_NAME = 255


def digests(model: Model, workspace: Workspace, recorded: Mapping[str, str]) -> dict[str, str]:
    """By file name. For a file that is not on this machine, `recorded` tells."""
    found: dict[str, str] = {}
    options = {path: option for option, path in _arguments(model, workspace)}
    for path, option in options.items():
        name = f"{path.name} ({len(found) + 1})" if path.name in found else path.name
        if os.path.isfile(path) and _is_read(option, path):
            # Git may give a colleague other line ends.
            found[name] = sha256(path.read_bytes().replace(b"\r\n", b"\n"))
        elif name in recorded and not os.path.exists(path):
            found[name] = recorded[name]
    return found


def mentioned(model: Model, workspace: Workspace, fits: Callable[[Path], bool]) -> list[Path]:
    """Each such path that the command may mean. A mount is only a shelf of models where the
    command picks one from it."""
    found = [(option, path) for option, path in _arguments(model, workspace) if fits(path)]
    picked = [
        path for option, path in found if option not in MOUNTS and not ADAPTERS.search(option)
    ]
    shelves = {folder for path in picked for folder in path.parents}
    meant = (path for option, path in found if option not in MOUNTS or path not in shelves)
    return list(dict.fromkeys(meant))


def _arguments(model: Model, workspace: Workspace) -> Iterator[tuple[str, Path]]:
    """With the option that stands before it."""
    command = (model.serve or "").replace("{model}", shlex.quote(str(model.model)))
    folder, option, imported_from = workspace.root, "", [""]
    mounted: dict[Path, Path] = {}  # what a container's folder is on this machine

    def path(written: str) -> Path:
        found = folder / os.path.expanduser(os.path.expandvars(written))
        inside = (there for there in (found, *found.parents) if there in mounted)
        return next((mounted[there] / found.relative_to(there) for there in inside), found)

    for word in _words(HERE.sub(".", command)):
        if assigned := re.fullmatch(r"(-[\w-]+|[A-Z_]+)=(.*)", word):
            option, word = assigned.groups()
        module = MODULE.fullmatch(word)
        if option in ("cd", "--directory"):
            folder = path(word)
        elif option == "PYTHONPATH":
            imported_from += word.split(":")
        elif option in MOUNTS and not word.startswith("-"):
            for source, target in _mounts(word):
                mounted[Path(target)] = path(source)
                yield option, mounted[Path(target)]
        elif ADAPTERS.search(option) and not word.startswith("-"):
            yield from ((option, path(piece)) for piece in re.findall(r'[^=:,"{}\s]+', word))
        elif module or (option == "-m" and re.fullmatch(r"\w[\w.]*", word)):
            name = (module[1] if module else word).replace(".", "/")
            if word.endswith(".gguf"):  # llama.cpp's -m
                yield option, path(word)
            for top in imported_from:
                yield from (
                    ("", path(top) / file) for file in (f"{name}.py", f"{name}/__main__.py")
                )
        elif assigned := re.fullmatch(r"([\w-]+)=(.*)", word):
            yield assigned[1], path(assigned[2])
        else:
            yield option, path(word)
        is_option = word == "cd" or word.startswith("-") or ">" in word
        option = word if is_option else option if "lora" in option else ""


def _mounts(word: str) -> list[tuple[str, str]]:
    """Each source and its target, as Docker and Apptainer take them."""
    if source := re.search(r"\b(?:source|src)=([^,]+)", word):
        target = re.search(r"\b(?:target|dst|destination)=([^,]+)", word) or source
        return [(source[1], target[1])]
    pairs = (mount.split(":")[:2] for mount in word.split(","))
    return [(pair[0], pair[-1]) for pair in pairs]


def _words(command: str) -> Iterator[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:  # the shell will say what is wrong with the quotes
        return
    for before, word in zip(["", *words], words, strict=False):
        if before in ("-c", "-lc") and word != command:  # a command for another shell
            yield from _words(word)
        elif len(word) <= LONGEST_NAME:
            yield word


def _is_read(option: str, path: Path) -> bool:
    if path.suffix in (*CODE, *TEMPLATES):
        return True
    if WRITTEN.search(f"{option} {path.name}".lower()):
        return False
    is_named_so = READ.search(f"{option} {path.name}")
    return bool(path.suffix in SETTINGS or is_named_so or _is_own_program(path))


def _is_own_program(path: Path) -> bool:
    """An installed one, such as `.venv/bin/vllm`, differs from one machine to the next."""
    prefix = path.parent.parent
    is_installed = any((prefix / mark).exists() for mark in ("pyvenv.cfg", "lib"))
    if (path.parent.name == "bin" and is_installed) or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return file.read(2) == b"#!"
