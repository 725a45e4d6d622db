"""Run cells in a new kernel, in a scratch directory, under limits of time and memory."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import psutil
import zmq
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode, v4
from nbgrader.preprocessors import Execute

from .sandbox import Sandbox, find_package_directory

MAX_OUTPUT_COUNT = 50  # for each cell
MAX_STREAM_LENGTH = 5_000  # characters, for each output
CANCELLED = threading.Event()  # set it to stop every running kernel


@dataclass(frozen=True)
class Limits:
    """What a notebook may use. ``seconds`` and ``megabytes`` are keys of history.json."""

    seconds: float = 30  # for one cell
    megabytes: float = 2000  # for the kernel and its child processes
    sandbox: Sandbox | None = None

    @property
    def notebook_seconds(self) -> float:
        return 10 * self.seconds


@dataclass(frozen=True)
class RunResult:
    """The outputs of the cells that finished and, if the next one did not, the reason."""

    outputs: list[list[NotebookNode]]
    stop_reason: str = ""


def run_cells(sources: list[str], limits: Limits, deadline: float) -> RunResult:
    """Run the cells in order, until all have finished or one stops the kernel."""
    with tempfile.TemporaryDirectory(prefix="grade-", ignore_cleanup_errors=True) as directory:
        client = _SupervisedClient(timeout=None)
        client.nb = v4.new_notebook(cells=[v4.new_code_cell(source) for source in sources])
        stop_reason = asyncio.run(client.run_supervised(Path(directory), limits, deadline))
        finished_cells = client.nb.cells[: client.finished_count]
        return RunResult([cell.outputs for cell in finished_cells], stop_reason)


def _make_kernel_manager(socket_directory: Path, limits: Limits) -> AsyncKernelManager:
    # Socket files cross the sandbox's boundary. Windows has none, and uses a local port.
    transport = {"transport": "ipc", "ip": str(socket_directory / "kernel")}
    manager = AsyncKernelManager(
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),  # so the kernel is this Python
        connection_file=str(socket_directory / "kernel.json"),
        **(transport if zmq.has("ipc") else {}),
    )
    if limits.sandbox:
        assert manager.kernel_spec
        prefix = limits.sandbox.make_command(limits.megabytes, socket_directory)
        manager.kernel_spec.argv = [*prefix, sys.executable, *manager.kernel_spec.argv[1:]]
    return manager


def _make_environment(scratch_directory: Path) -> dict[str, str]:
    """Inherit none of the instructor's environment variables, which may hold secrets."""
    return {
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.defpath]),
        "PYTHONPATH": str(find_package_directory().parent),
        **dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR"], str(scratch_directory)),
        "SYSTEMROOT": os.environ.get("SYSTEMROOT", ""),  # Python on Windows needs it
        **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),
        **dict.fromkeys(["PYTHONUTF8", "VRSEL_OFFLINE"], "1"),
        **dict.fromkeys(["PIP_DRY_RUN", "PIP_NO_INDEX"], "1"),  # for a forgotten `%pip install`
        "MPLCONFIGDIR": matplotlib.get_cachedir(),  # or each kernel would index the fonts again
    }


class _SupervisedClient(Execute):
    """nbgrader's executor, polled from outside: a cell can ignore an interrupt, but not a kill."""

    km: Any  # its provisioner is a local one, which has a pid
    finished_count = 0
    cell_start_time: float | None = None

    async def run_supervised(self, directory: Path, limits: Limits, deadline: float) -> str:
        """Run the notebook. Return the reason for stopping early, or an empty string."""
        await self._start_kernel(directory, limits)
        root_process = psutil.Process(self.km.provisioner.pid)
        processes = {root_process}
        task = asyncio.ensure_future(self._execute_cells())
        try:
            while not (await asyncio.wait([task], timeout=0.1))[0]:
                with suppress(psutil.Error):
                    processes.update(root_process.children(recursive=True))
                if sum(map(_measure_megabytes, processes)) > limits.megabytes:
                    return "out of memory"
                cell_deadline = (self.cell_start_time or time.monotonic()) + limits.seconds
                if time.monotonic() > min(cell_deadline, deadline) or CANCELLED.is_set():
                    return "timed out"
            return task.result()
        finally:
            task.cancel()
            await asyncio.wait([task])
            await self._kill_kernel(processes)

    async def _start_kernel(self, directory: Path, limits: Limits) -> None:
        socket_directory, scratch_directory = directory / "ipc", directory / "scratch"
        socket_directory.mkdir()
        scratch_directory.mkdir()
        self.km = _make_kernel_manager(socket_directory, limits)
        await self.async_start_new_kernel(
            cwd=str(scratch_directory),
            env=_make_environment(scratch_directory),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        await self.async_start_new_kernel_client()
        # The connections stay open. No cell has run yet, and from here on the sandbox shares no
        # writable path with the grader, so it cannot leave a symlink for the grader to follow.
        shutil.rmtree(socket_directory)

    async def _execute_cells(self) -> str:
        for index, cell in enumerate(self.nb.cells):
            self.cell_start_time = time.monotonic()
            try:
                await self.async_execute_cell(cell, index)
            except DeadKernelError:
                return "kernel died"
            if any(output.get("ename") == "MemoryError" for output in cell.outputs):
                return "out of memory"
            self.finished_count += 1
        return ""

    async def _kill_kernel(self, processes: set[psutil.Process]) -> None:
        await self.km.shutdown_kernel(now=True)
        self.kc.stop_channels()
        for process in processes:
            with suppress(psutil.Error):
                process.kill()

    def on_cell_executed(self, **kwargs: Any) -> None:
        """Attribute `exit()` to its own cell. The kernel would only exit during the next."""
        payload = kwargs["execute_reply"]["content"].get("payload", [])
        if any(item.get("source") == "ask_exit" for item in payload):
            raise DeadKernelError("exit() was called")
        super().on_cell_executed(**kwargs)

    def output(self, outs: list[NotebookNode], msg: dict[str, Any], *args: Any) -> Any:
        """Truncate the outputs, so that a loop that prints cannot fill the grader's memory."""
        if msg["msg_type"] == "stream":
            msg["content"]["text"] = msg["content"]["text"][:MAX_STREAM_LENGTH]
        if len(outs) < MAX_OUTPUT_COUNT or msg["msg_type"] == "error":
            return super().output(outs, msg, *args)
        return None


def _measure_megabytes(process: psutil.Process) -> float:
    try:
        return process.memory_info().rss / 1e6
    except psutil.Error:  # it has exited
        return 0
