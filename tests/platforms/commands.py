"""Running other programs."""

import os
import shlex
import subprocess
import sys


def run(*command, cwd=None, show=False, **variables):
    """The output of a command that must succeed. With `show`, it is printed as it comes instead.

    No standard stream is inherited, since Python cannot start under Wine with a file for one.
    """
    command = list(map(str, command))
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= {name: str(value) for name, value in variables.items()}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=cwd, env=environment, errors="replace", **pipes) as process:
        process.stdin.close()
        output = ""
        for line in process.stdout:
            if show:
                print(line, end="", flush=True)
            else:
                output += line
    if process.returncode:
        sys.exit(f"{output[-8000:]}\nFailed with status {process.returncode}: {shlex.join(command)}")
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
