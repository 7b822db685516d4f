"""Running Windows programs."""

import shlex
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.platforms.commands import run, write_script

SETTINGS = {
    "HF_HUB_DISABLE_SYMLINKS": "1",  # Wine says that it made a link, but makes none
    "HF_HUB_ETAG_TIMEOUT": "300",  # the host's may be too long for Windows' sockets
    "LC_ALL": "C.UTF-8",
    "WINEDEBUG": "-all",
    # Wine's C runtime lacks functions that NumPy calls, so Microsoft's comes first. Python brings it.
    # The others are left out so that Wine offers no downloads, and opens no debugger after a crash.
    "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree=;mshtml=;winedbg.exe=",
}


@contextmanager
def running_wine():
    """Gives a program that runs its arguments in a new Windows 10 with code page 1252, and its drive C."""
    with tempfile.TemporaryDirectory() as folder:
        settings = SETTINGS | {"WINEPREFIX": folder}
        exports = " ".join(f"{name}={shlex.quote(value)}" for name, value in settings.items())
        # Wine writes a sparse file out in full, so a limit keeps such a test from filling the disk.
        wine = write_script(Path(folder, "wine"), f'ulimit -f {1 << 20}\n{exports} exec wine "$@"')
        # Wine's services start first and stay, or they would hold each command's pipes open.
        detached = ["sh", "-c", 'exec "$@" </dev/null >/dev/null 2>&1', "sh"]
        run(*detached, "wineserver", "--persistent", **settings)
        try:
            run(*detached, wine, "winecfg", "-v", "win10")
            yield wine, Path(folder, "drive_c")
        finally:
            run("wineserver", "--kill", **settings)
            run("wineserver", "--wait", **settings)
