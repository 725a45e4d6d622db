"""Isolate a kernel with bubblewrap: no network, and no file of the instructor's."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import matplotlib

from .. import GraderError

PROJECT_DIRECTORY = Path(__file__).resolve().parents[4]
SCRATCH_DIRECTORY = "/tmp/notebook"  # inside the sandbox, in memory
SYSTEM_PATHS = "/usr /bin /lib /lib64 /etc/alternatives /etc/fonts /etc/ld.so.cache".split()  # noqa: SIM905
ISOLATION_OPTIONS = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
    *("--new-session", "--die-with-parent"),
    *("--unsetenv", "JPY_PARENT_PID"),  # or the kernel exits, because it cannot see that process
)
REMEDY = """\
Without a sandbox, a student's code could read the solutions and change the grades.
  Debian, Ubuntu, WSL 2: sudo apt install bubblewrap   (version 0.8 or later)
  Fedora:                sudo dnf install bubblewrap
  macOS:                 bubblewrap needs Linux, so grade in a Linux virtual machine.
If it is installed, see "If the sandbox cannot start" in book/teaching/instructors.md.
To run the notebooks with your own rights instead, add SANDBOX=off (or --no-sandbox)."""


@dataclass(frozen=True)
class Sandbox:
    """Shows the system's programs, this Python and the vrsel package, all read-only.

    ``private_paths``, the project and the home directory stay hidden even inside those.
    """

    private_paths: tuple[Path, ...] = ()

    def check_available(self) -> None:
        """Raise GraderError unless Python starts in the sandbox."""
        if not shutil.which("bwrap"):
            raise GraderError(f"The sandbox cannot start: bwrap is not on the PATH.\n{REMEDY}")
        command = [*self.make_command(megabytes=10), sys.executable, "-c", "import zmq"]
        probe = subprocess.run(command, capture_output=True, text=True, env={})
        if probe.returncode:
            raise GraderError(f"The sandbox cannot start: {probe.stderr.strip()}\n{REMEDY}")

    def make_command(self, megabytes: float, shared_directory: Path | None = None) -> list[str]:
        """Return the prefix of a command. ``shared_directory`` is its only writable host path."""
        tmpfs = ["--size", str(int(megabytes * 1e6)), "--tmpfs"]
        command = [shutil.which("bwrap") or "bwrap", *ISOLATION_OPTIONS]
        command += ["--proc", "/proc", "--dev", "/dev", *tmpfs, "/dev/shm", *tmpfs, "/tmp"]
        command += self._iter_mount_options()
        if shared_directory:
            command += ["--bind", str(shared_directory), str(shared_directory)]
        # Without its font list, matplotlib would index the fonts again in each kernel.
        for font_list in Path(matplotlib.get_cachedir()).glob("fontlist-*.json"):
            command += ["--ro-bind", str(font_list), f"/tmp/matplotlib/{font_list.name}"]
        command += ["--setenv", "MPLCONFIGDIR", "/tmp/matplotlib"]
        command += ["--dir", SCRATCH_DIRECTORY, "--chdir", SCRATCH_DIRECTORY]
        for variable in ("HOME", "TMPDIR"):
            command += ["--setenv", variable, SCRATCH_DIRECTORY]
        for path in ("/proc", "/dev", "/"):
            command += ["--remount-ro", path]
        return [*command, "--"]

    def _iter_mount_options(self) -> Iterator[str]:
        python_paths = [Path(sys.prefix), Path(sys.base_prefix), find_package_directory()]
        visible_paths = {*map(Path, SYSTEM_PATHS), *python_paths}
        visible_paths |= {path.resolve() for path in python_paths}
        private_paths = [*self.private_paths, PROJECT_DIRECTORY, Path.home()]
        masked_paths = {
            visible_path / private_path.relative_to(visible_path.resolve())
            for visible_path in visible_paths
            for private_path in map(Path.resolve, private_paths)
            if private_path.is_relative_to(visible_path.resolve()) and private_path.is_dir()
        }
        # Parents come first, so a masked project still shows its virtual environment.
        for path in sorted(visible_paths | masked_paths):
            if path in masked_paths:
                yield from ("--tmpfs", str(path))
            else:
                yield from ("--ro-bind-try", str(path), str(path))
        # A virtual environment may reach its interpreter by a link, such as ~/.local/bin/python.
        link = Path(sys.executable)
        while link.is_symlink():
            if not any(map(link.is_relative_to, visible_paths)):
                yield from ("--symlink", str(link.resolve()), str(link))
            link = link.parent / link.readlink()
        for path in masked_paths:
            yield from ("--remount-ro", str(path))


def find_package_directory() -> Path:
    """Return the directory of the vrsel package, without importing it."""
    spec = find_spec("vrsel")
    assert spec and spec.origin, "vrsel is not installed"
    return Path(spec.origin).parent
