"""One warm process for a run, which forks for each job, so that no job pays for imports.

`python -I -S fork_server.py ADDRESS SCRIPT ...` stands in for `python SCRIPT ...`. This stand-in
hands its arguments, environment, folder and streams to the server, passes signals on, and exits as
the job does. Where no server answers, it starts the script as usual. It runs for every job, so the
top of this file imports next to nothing.
"""

import marshal
import os
import signal
import socket
import sys

TYPE_CHECKING = False  # as in `typing`, which is slow to import
if TYPE_CHECKING:
    from multiprocessing.process import BaseProcess

STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
STREAMS = (0, 1, 2)


def listen(address: str) -> socket.socket:
    """In a folder that only this user may enter. A socket's path must be short, so give it from
    the working directory."""
    os.mkdir(os.path.dirname(address), 0o700)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(address)
    listener.listen(socket.SOMAXCONN)
    return listener


def outlive_stops() -> None:
    """Ctrl-C reaches the server with the jobs, whose statuses must still get out."""
    _on_stop(lambda *_: None)


def serve(listener: socket.socket) -> None:
    """Until standard input closes, as it does with the run's death, and the last job has ended."""
    import gc
    import pkgutil  # noqa: F401  # runpy would import it in every job
    from multiprocessing import connection
    from pathlib import Path

    gc.freeze()  # or each job's collector would copy the server's memory
    outlive_stops()
    jobs: dict[socket.socket, BaseProcess] = {}
    killed: set[socket.socket] = set()
    waited_for = [listener, sys.stdin.fileno()]
    while waited_for or jobs:
        ends = [job.sentinel for job in jobs.values()]
        ready = connection.wait([*waited_for, *(jobs.keys() - killed), *ends])
        for stand_in, job in list(jobs.items()):
            if job.sentinel in ready:
                job.join()
                _tell(stand_in, job.exitcode)
                jobs.pop(stand_in).close()
                killed.discard(stand_in)
                stand_in.close()
            elif stand_in in ready:  # it has nothing more to say, so it was killed
                job.kill()
                killed.add(stand_in)
        if sys.stdin.fileno() in ready:
            Path(listener.getsockname()).unlink(missing_ok=True)  # no tool can copy a socket
            listener.close()
            waited_for.clear()
        elif listener in ready:
            stand_in, _ = listener.accept()
            try:
                jobs[stand_in] = _fork(stand_in, [listener, *jobs])
            except (EOFError, OSError):  # the stand-in is gone, or will start the job itself
                stand_in.close()


def _fork(stand_in: socket.socket, others: list[socket.socket]) -> "BaseProcess":
    from multiprocessing import get_context

    _, streams, _, _ = socket.recv_fds(stand_in, 1, len(STREAMS))
    try:
        with stand_in.makefile("rb") as file:
            request = marshal.load(file)
        job = get_context("fork").Process(target=_run, args=(stand_in, others, streams, *request))
        job.start()
        return job
    finally:
        for stream in streams:
            os.close(stream)


def _run(
    stand_in: socket.socket,
    others: list[socket.socket],
    streams: list[int],
    command: list[str],
    environment: dict[str, str],
    folder: str,
) -> None:
    import atexit
    import runpy

    _on_stop(signal.SIG_DFL)
    _tell(stand_in, os.getpid())
    for inherited in (stand_in, *others):
        inherited.close()
    for stream, number in zip(streams, STREAMS, strict=True):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = command
    try:
        runpy.run_path(command[0], run_name="__main__")
    finally:
        atexit._run_exitfuncs()  # multiprocessing skips them


def _on_stop(handler: "signal._HANDLER") -> None:
    for number in STOPS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, handler)


def _tell(stand_in: socket.socket, number: int | None) -> None:
    try:  # noqa: SIM105  # contextlib is slow to import
        stand_in.sendall(f"{number}\n".encode())
    except OSError:
        pass


def _stand_in(address: str, command: list[str]) -> int:
    _on_stop(signal.SIG_DFL)
    server = socket.socket(socket.AF_UNIX)
    replies = server.makefile("rb")
    try:
        server.connect(address)
        socket.send_fds(server, [b"\0"], STREAMS)
        server.sendall(marshal.dumps((command, dict(os.environ), os.getcwd())))
        pid = int(replies.readline())
    except (OSError, ValueError):
        os.execv(sys.executable, [sys.executable, *command])

    def stop(*_: object) -> None:
        """Always by SIGTERM: the job gets a terminal's Ctrl-C itself, and would count two."""
        try:  # noqa: SIM105
            os.kill(pid, signal.SIGTERM)
        except ProcessLookupError:
            pass

    _on_stop(stop)
    if not (status := replies.readline()):
        stop()
        sys.exit("The run's fork server was killed, so this job was stopped. Run again.")
    return int(status) if int(status) >= 0 else 128 - int(status)  # as a shell reports a signal


if __name__ == "__main__":
    os._exit(_stand_in(sys.argv[1], sys.argv[2:]))
