"""Runs the examples of a page of the manual in the current folder, and checks the output that it shows.

    python tests/run_page.py PAGE

docs/development.md describes how examples are written.
"""

import contextlib
import doctest
import io
import os
import re
import subprocess
import sys
import sysconfig
import textwrap
import types
from pathlib import Path
from typing import NamedTuple

FENCE = re.compile(r"^( *)(`{3,})(\w*)[^\n]*\n(.*?)^\1\2$", re.MULTILINE | re.DOTALL)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


class Example(NamedTuple):
    language: str
    code: str
    line: int  # of the opening fence
    shown: str | None


class Failure(Exception):
    pass


def examples(page):
    text = page.read_text(encoding="utf-8")
    blocks = list(FENCE.finditer(text))
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block[3] in ("python", "pycon", "sh"):
            has_output = (
                following and following[3] == "text" and text[block.end() : following.start()].isspace()
            )
            shown = textwrap.dedent(following[4]) if has_output else None
            yield Example(block[3], textwrap.dedent(block[4]), text.count("\n", 0, block.start()) + 1, shown)


def run_shell(example):
    # `pybpe` and `python` are those of the environment that runs the tests.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    run = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", example.code],
        env={**os.environ, "PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if run.returncode:
        raise Failure(f"the commands ended with status {run.returncode}:\n{run.stderr}")
    return run.stdout or run.stderr


def run_python(example, page, names):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile("\n" * example.line + example.code, page, "exec"), names)  # with the page's line numbers
    return printed.getvalue()


def run_doctest(example, page, names):
    test = doctest.DocTestParser().get_doctest(example.code, {}, page.name, str(page), example.line)
    test.globs = names  # not a copy, since later examples go on from here
    report = io.StringIO()
    if (
        doctest.DocTestRunner(verbose=False, optionflags=LOOSELY)
        .run(test, out=report.write, clear_globs=False)
        .failed
    ):
        raise Failure(report.getvalue())
    return ""


def run(example, page, names):
    if example.language == "sh":
        output = run_shell(example)
    elif re.search("^>>> ", example.code, re.MULTILINE):
        output = run_doctest(example, page, names)
    else:
        output = run_python(example, page, names)
    if example.shown is not None and not doctest.OutputChecker().check_output(example.shown, output, LOOSELY):
        raise Failure(f"the page shows\n{example.shown}but the output is\n{output}")


def main(page):
    # As in an interactive session, so that pickle finds what the examples define.
    sys.modules["__main__"] = session = types.ModuleType("__main__")
    sys.path[0] = os.getcwd()
    for example in examples(page):
        try:
            run(example, page, vars(session))
        except Failure as failure:
            sys.exit(f"{page}:{example.line}: {failure}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
