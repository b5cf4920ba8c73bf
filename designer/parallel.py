"""The one parallel seam: joblib on local cores, or on an existing Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from designer.errors import DesignerError, InputError
from designer.progress import show_progress, track

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class _Workers:
    count: int | None = None
    cluster: bool = False


_ALL_CORES = _Workers()
_workers: ContextVar[_Workers] = ContextVar("workers", default=_ALL_CORES)


@contextmanager
def use_workers(workers: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Run the work inside this block on ``workers`` local cores (default: all), or on a Dask scheduler."""
    if workers is not None and workers < 1:
        raise InputError(f"{workers} workers cannot do anything. Ask for 1 or more.")
    with ExitStack() as stack:
        if scheduler is not None:
            stack.enter_context(_cluster(scheduler))
        stack.callback(_workers.reset, _workers.set(_Workers(workers, scheduler is not None)))
        yield


@contextmanager
def _cluster(scheduler: str) -> Iterator[None]:
    import joblib

    try:
        from distributed import Client
    except ImportError:
        raise DesignerError('A scheduler needs the cluster extra. Run: pip install ".[cluster]"') from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler} ({error}). Check its address.") from None
    with client, joblib.parallel_config(backend="dask"):
        yield


def parallel_map(
    function: Callable[[_Item], _Result], items: Iterable[_Item], description: str, *, threads: bool = False
) -> Iterator[_Result]:
    """Yield ``function(item)`` for each item, in order, showing progress.

    Every task runs with one BLAS thread, and maps inside a task run serially, so cores are never
    oversubscribed and results do not depend on the number of workers. Put each task's seed in its item.
    ``threads`` avoids starting processes, for functions that release the GIL (BLAS, numba's ``nogil``).
    """
    tasks, workers = list(items), _workers.get()
    if workers.count == 1 or len(tasks) < 2:
        for task in track(tasks, description):
            yield _alone(function, task)
        return

    from joblib import Parallel, delayed

    run = Parallel(
        workers.count or -1, prefer="threads" if threads and not workers.cluster else None, return_as="generator"
    )
    # Threads share one BLAS setting: without this, the first task to end would lift the limit for the rest.
    with one_blas_thread():
        yield from track(run(delayed(_alone)(function, task) for task in tasks), description, len(tasks))


def _alone(function: Callable[[_Item], _Result], item: _Item) -> _Result:
    with use_workers(1), show_progress(None), one_blas_thread():
        return function(item)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread, since its rounding depends on their number, and a choice can turn on that."""
    with _blas().limit(limits=1):
        yield


@cache
def _blas() -> Any:
    """Find the BLAS libraries once, which takes milliseconds. SciPy has its own, so load it first."""
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
