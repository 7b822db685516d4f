"""Running other programs."""

import os
import shlex
import signal
import subprocess
import sys
import threading
from contextlib import suppress

SECONDS_FOR_A_COMMAND = 15 * 60
SECONDS_FOR_LAST_OUTPUT = 10


def run(*command, cwd=None, show=False, seconds=SECONDS_FOR_A_COMMAND, **variables):
    """The output of a command that must succeed in time. With `show`, it is printed as it comes instead.

    No standard stream is inherited, since Python cannot start under Wine with a file for one.
    """
    command = list(map(str, command))
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= {name: str(value) for name, value in variables.items()}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = subprocess.Popen(
        command, cwd=cwd, env=environment, errors="replace", start_new_session=True, **pipes
    )
    process.stdin.close()
    lines = []

    def read():
        with process.stdout:
            for line in process.stdout:
                if show:
                    print(line, end="", flush=True)
                else:
                    lines.append(line)

    # The command's end counts, not the pipe's. A process that Wine kills while it starts can stay
    # behind for ever, with the pipe open.
    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    try:
        status = process.wait(seconds)
        failure = f"Failed with status {status}" if status else None
    except subprocess.TimeoutExpired:
        failure = f"Still running after {seconds} s"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    reader.join(SECONDS_FOR_LAST_OUTPUT)
    output = "".join(lines)
    if failure:
        sys.exit(f"{output[-8000:]}\n{failure}: {shlex.join(command)}")
    return output


def uv_pip(*arguments):
    """Tries uv's cache alone first. Asking an index again for each platform and Python takes minutes."""
    command = [sys.executable, "-m", "uv", "--quiet", "pip", *map(str, arguments)]
    if subprocess.run([*command, "--offline"], capture_output=True).returncode:
        run(*command)


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/usr/bin/env bash\n{text}\n")
    path.chmod(0o755)
    return path
