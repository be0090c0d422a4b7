"""The one place where a query is run: it shows progress, and a failure is an `InputError`."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from importlib import import_module
from typing import Any

import narwhals as nw

from ..base import recording
from ..base.errors import InputError
from ..base.records import Record
from ..base.wording import printable, private
from ..table.column import RowLocator
from ..table.containers import FrameTable
from ..table.naming import canonical

Frame = nw.LazyFrame[Any]
Expressions = Mapping[str, nw.Expr]

_ENGINE_PACKAGES = ("duckdb", "_duckdb", "narwhals", "polars", "py4j", "pyspark")
QUIET_SECONDS = 2.0


class Engine(Record):
    """Runs the queries on one source, and names it in errors."""

    origin: RowLocator
    percent_done: Callable[[], float] | None = None

    def collect(self, query: Frame, rows: int) -> FrameTable:
        """No more of a result than so many rows is ever fetched."""
        how: dict[str, Any] = {"engine": "streaming"} if query.implementation.is_polars() else {}
        settings = nullcontext()
        if query.implementation.is_dask():
            # A cluster's peer-to-peer shuffle fails on some of these group-bys.
            settings = import_module("dask.config").set({"dataframe.shuffle.method": "tasks"})
        try:
            with settings, showing_progress(self.origin.name, self.percent_done):
                result = query.head(rows).collect(**how)
        except Exception as error:  # Each engine has its own exceptions, with no common base.
            raise self._failure(error) from None
        return FrameTable(result.to_native(), self.origin, copy=False)

    def example(self, query: Frame) -> FrameTable | None:
        """One of a query's rows, if it has any."""
        result = self.collect(query, 1)
        return result if any(result.lengths.values()) else None

    def integers(self, frame: Frame, *totals: nw.Expr) -> list[int]:
        """Some aggregates of a frame, with 0 for one that has no value."""
        result = self.collect(frame.select(**{f"n{at}": one for at, one in enumerate(totals)}), 1)
        return [int(float(canonical(result.column(name).array[0]) or 0)) for name in result.names]

    @contextmanager
    def answering(self) -> Iterator[None]:
        """DuckDB and Spark check a query while it is being built, before anything is run."""
        try:
            yield
        except Exception as error:
            if type(error).__module__.partition(".")[0] not in _ENGINE_PACKAGES:
                raise
            raise self._failure(error) from None

    def _failure(self, error: Exception) -> InputError:
        # After the first line, an engine may quote a whole row.
        reason = private(printable(str(error).strip().partition("\n")[0], 300))
        return InputError(
            f"{printable(self.origin.name, 200)}: the engine could not run the query ({reason}). "
            "Check that the files are whole and that scores, weights and costs are numbers."
        )


@contextmanager
def showing_progress(name: str, percent_done: Callable[[], float] | None) -> Iterator[None]:
    running = recording.current()
    terminal = running.settings.terminal if running else 2 if os.isatty(2) else None
    if terminal is None:
        yield
        return
    done, start = threading.Event(), time.monotonic()

    def report() -> None:
        if done.wait(QUIET_SECONDS):
            return
        os.write(terminal, b"\n")
        while not done.is_set():
            percent = percent_done() if percent_done else -1
            seconds = f"{time.monotonic() - start:.0f} s"
            state = f"{percent:.0f}%, {seconds}" if percent >= 0 else seconds
            line = f"\rscanning {printable(name, 50)}: {state}\x1b[K"
            os.write(terminal, line.encode("ascii", "replace"))
            done.wait(0.25)
        os.write(terminal, b"\r\x1b[K")

    thread = threading.Thread(target=report, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
