"""Other people's SQL, in processes that reach no file and can be killed.

DuckDB's own limits are soft, and `WITH x AS (COPY …) SELECT …` passes for a SELECT. So the statement's type only
gives a good message; what protects the files is that DuckDB is denied all of them.
"""

import multiprocessing
import os
import queue
import signal
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import psutil
import pyarrow as pa

from compsieve.api.commands.sql import sql_errors
from compsieve.api.stores import Stores
from compsieve.query.sql.syntax import Parameters
from compsieve.store.errors import CompsieveError, InputError, LimitError, StoreError

from .limits import Limits

WORKERS = 2
_POLL_SECONDS = 0.02


class Sandbox:
    """Call `run` from at most WORKERS threads at once; further callers would wait."""

    def __init__(self, stores: Stores, limits: Limits) -> None:
        self._arguments = (str(stores.files.path), stores.cache.folder.uri, limits)
        self._limits = limits
        self._idle: queue.LifoQueue[_Worker | None] = queue.LifoQueue()
        for _ in range(WORKERS):
            self._idle.put(None)  # started on demand

    def run(self, query: str, parameters: Parameters) -> pa.Table:
        worker = self._idle.get()
        try:
            if worker is None or not worker.process.is_alive():
                worker = _Worker(self._arguments)
            answer = worker.ask(query, parameters, self._limits)
        finally:
            self._idle.put(worker)
        if isinstance(answer, CompsieveError):
            raise answer
        return pa.ipc.open_stream(answer).read_all()

    def close(self) -> None:
        while not self._idle.empty():
            if worker := self._idle.get():
                worker.stop()


class _Worker:
    def __init__(self, arguments: tuple[str, str, Limits]) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs, *arguments), daemon=True)
        self.process.start()
        theirs.close()
        self._pipe.recv()  # its imports do not count against the first query's time

    def ask(self, query: str, parameters: Parameters, limits: Limits) -> pa.Buffer | CompsieveError:
        """The query's result or its error. A worker that passes a limit or crashes is stopped."""
        try:
            self._send_and_wait(query, parameters, limits)
            return self._pipe.recv()
        except LimitError as error:
            self.stop()
            return error
        except (EOFError, OSError, psutil.Error):
            self.stop()
            return InputError("the query crashed the SQL engine")

    def _send_and_wait(self, query: str, parameters: Parameters, limits: Limits) -> None:
        deadline = time.monotonic() + limits.sql_seconds
        self._pipe.send((query, parameters))
        watched = psutil.Process(self.process.pid)
        while not self._pipe.poll(_POLL_SECONDS):
            if time.monotonic() > deadline:
                raise LimitError(f"the query was stopped at the time limit of {limits.sql_seconds:g} s")
            if watched.memory_info().rss > limits.sql_memory_bytes:
                raise _too_much_memory(limits)

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self._pipe.close()


def _serve(pipe: Connection, path: str, cache: str, limits: Limits) -> None:
    """Answer queries until the pipe closes. Each gets a database of its own, so that none can affect the next."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then stops its workers
    threading.Thread(target=_end_with_server, daemon=True).start()
    stores = Stores(path, cache)
    with suppress(CompsieveError):  # the query that meets the damage reports it
        _sealed(stores, "FROM libraries WHERE library = ''", None, limits).close()  # imports all that a query needs
    pipe.send(None)
    while True:
        try:
            query, parameters = pipe.recv()
        except EOFError:
            return
        try:
            with _sealed(stores, query, parameters, limits) as connection:
                pipe.send(_answer(connection, query, parameters, limits))
        except CompsieveError as error:
            # DuckDB reports a file that Arrow failed to read as a fault of the query.
            is_ours = any(place in str(error) and place not in query for place in (path, cache))
            pipe.send(StoreError(str(error)) if is_ours else error)


def _end_with_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)


def _sealed(stores: Stores, query: str, parameters: Parameters, limits: Limits) -> Any:
    """A connection for this query that reaches no file, and whose settings are locked."""
    with sql_errors():
        connection = stores.connections.sealed(query, parameters)
        # The two folders would otherwise show the operator's home in settings and messages.
        return connection.execute(f"""
            SET home_directory = '/';
            SET secret_directory = '/';
            SET memory_limit = '{limits.sql_memory_bytes // 2}B';
            SET python_enable_replacements = false;
            SET allow_persistent_secrets = false;
            SET allow_community_extensions = false;
            SET autoload_known_extensions = false;
            SET enable_external_access = false;
            SET lock_configuration = true""")


def _answer(connection: Any, query: str, parameters: Parameters, limits: Limits) -> pa.Buffer:
    import duckdb

    with sql_errors():
        kinds = [statement.type.name for statement in connection.extract_statements(query)]
        if kinds not in (["SELECT"], ["MULTI"]):  # a PIVOT is typed MULTI
            raise InputError("SQL over HTTP is read-only: send one SELECT")
        try:
            table = connection.sql(query, params=parameters).to_arrow_table()
        except duckdb.OutOfMemoryException as error:
            raise _too_much_memory(limits) from error
    if table.nbytes > limits.sql_result_bytes:
        raise LimitError(f"the result is larger than {limits.sql_result_bytes / 2**20:g} MiB: use LIMIT and OFFSET")
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


def _too_much_memory(limits: Limits) -> LimitError:
    return LimitError(f"the query was stopped at the memory limit of {limits.sql_memory_bytes / 2**20:g} MiB")
