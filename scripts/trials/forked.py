"""Real processes, forked from one that has done the imports and nothing else."""

import ctypes
import importlib
import os
import pickle
import signal
import sys
import tempfile
import traceback
import warnings
import zlib
from contextlib import chdir, suppress

import numpy as np

from compsieve.api.cli import cli, main
from compsieve.indexer import registry as models

_LIBRARIES = ("duckdb", "fastapi.testclient", "filelock", "lancedb", "pandas", "pyarrow.parquet", "scipy.sparse.linalg")
_OWN = ("api.commands.cache", "api.http.server", "indexer.literature.training.train")
for _module in (*_LIBRARIES, *(f"compsieve.{name}" for name in _OWN)):
    importlib.import_module(_module)
warnings.filterwarnings("ignore", "lancedb fork support")  # it is imported here, but first used after the fork


class StandIn:
    """Takes the place of every transformer. With `noise`, each process gives slightly different vectors, as GPUs do."""

    noise = 0.0

    def encode(self, texts):
        vectors = np.array([1 + np.random.default_rng(zlib.crc32(text.encode())).normal(size=64) for text in texts])
        return (vectors + self.noise * np.random.default_rng(os.getpid()).normal(size=64)).astype(np.float32)


_load = models.load_encoder
models.load_encoder = lambda record, cache: StandIn() if record.backend == "transformer" else _load(record, cache)


@cli.result_callback()
def _ignore_late_interrupts(status, **_options):
    """Ctrl-C after a command has ended would strike the code of the trial, not that of compsieve."""
    signal.signal(signal.SIGINT, lambda _number, _frame: None)
    return status


class Process:
    """Runs `action` with `folder` as the current one. `wait` gives the exit status; `result` and `output` follow."""

    def __init__(self, folder, action):
        self._output, self._result = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        self._writes, announce = os.pipe()
        sys.stdout.flush()
        self.pid = os.fork()
        if self.pid == 0:
            os._exit(self._run(folder, action, announce))
        os.close(announce)

    def first_write(self):
        """Returns once the process opens a file of the store to write, or ends."""
        os.read(self._writes, 1)

    def printed(self):
        """What it has printed so far."""
        return os.pread(self._output.fileno(), 1 << 20, 0).decode()

    def wait(self):
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        os.close(self._writes)
        with self._output, self._result:
            self.output = self.printed()
            self._result.seek(0)
            returned = self._result.read()
        self.result = pickle.loads(returned) if returned and status == 0 else None
        return status

    def _run(self, folder, action, announce):
        def watch(event, arguments):
            if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and str(folder) in str(arguments[0]):
                with suppress(BlockingIOError):
                    os.write(announce, b".")

        try:
            os.set_blocking(announce, False)
            sys.addaudithook(watch)
            for stream in (1, 2):
                os.dup2(self._output.fileno(), stream)
            with chdir(folder):
                pickle.dump(action(), self._result)
            self._result.flush()
            return 0
        except SystemExit as stop:
            return stop.code
        except BaseException:
            traceback.print_exc()
            return 1
        finally:
            sys.stdout.flush()


def call(folder, action):
    """The result of an action that must succeed."""
    process = Process(folder, action)
    assert process.wait() == 0, process.output
    return process.result


def results(processes):
    """The results of processes that must all succeed."""
    failures = [process.output for process in processes if process.wait() != 0]
    assert not failures, failures[0]
    return [process.result for process in processes]


def command(line, prepare=None):
    """An action that runs a compsieve command, after the action `prepare`."""

    def action():
        if prepare:
            prepare()
        main(["--workspace", "workspace", "--cache", "cache", *line.split()])

    return action


def succeed(line):
    """Run a command within this process."""
    try:
        command(line)()
    except SystemExit as stop:
        assert stop.code == 0, f"{line} gave status {stop.code}"


def obey_permissions():
    """Root writes to read-only files unless it gives up its capabilities, which is Linux's `capset` with none set."""
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()) == 0
