"""The entry point. Each command is the `command` of a module here, imported only when it is run."""

from __future__ import annotations

import errno
import os
import signal
import sys
import warnings
from typing import NoReturn

import click

from pybpe import __version__
from pybpe._cli.messages import say
from pybpe.errors import Error

COMMANDS = ["train", "encode", "decode", "count", "convert", "info", "tokenize-corpus", "analyze", "explore"]
SIGNAL_STATUS = 128  # as a shell reports a process that a signal ended
SIGPIPE = 13  # on every system that has it


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        match cmd_name:
            case "train":
                from pybpe._cli.train import command
            case "encode":
                from pybpe._cli.encode import command
            case "decode":
                from pybpe._cli.decode import command
            case "count":
                from pybpe._cli.count import command
            case "convert":
                from pybpe._cli.convert import command
            case "info":
                from pybpe._cli.info import command
            case "tokenize-corpus":
                from pybpe._cli.tokenize_corpus import command
            case "analyze":
                from pybpe._cli.analyze import command
            case "explore":
                from pybpe._cli.explore import command
            case _:
                return None
        command.name = cmd_name
        return command

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except OSError as error:
            if is_broken_pipe(error):  # as in `pybpe encode | head`, where nothing is wrong
                os._exit(SIGNAL_STATUS + SIGPIPE)
            raise


def is_broken_pipe(error: OSError) -> bool:
    # Windows calls it an invalid argument. A file's error, unlike a stream's, has been given its name.
    if sys.platform == "win32" and error.errno == errno.EINVAL:
        return not isinstance(error, Error) and error.filename is None
    return isinstance(error, BrokenPipeError)


@click.group(
    cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="pybpe")
def cli() -> None:
    """Train tokenizers, and turn text into token ids and back."""


def fail(message: object, status: int) -> NoReturn:
    say(message)
    try:
        sys.stdout.flush()
    except OSError:  # Python would try again as it exits, and print a traceback
        os._exit(status)
    sys.exit(status)


def prepare_streams() -> None:
    # Python gives None for a closed stream. Messages may be dropped, but writing a result must fail.
    sys.stdout = sys.stdout or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    if sys.platform == "win32":
        for stream in (sys.stdout, sys.stderr):  # a pipe or a file would get the system's code page
            stream.reconfigure(encoding="utf-8", errors=stream.errors, newline="\n")
        if sys.stdout.isatty():
            from colorama import just_fix_windows_console

            just_fix_windows_console()  # or it would print the codes for colours


def main() -> None:
    prepare_streams()
    warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(SIGNAL_STATUS + number))  # to remove drafts
    try:
        sys.exit(cli.main(sys.argv[1:] or ["--help"], "pybpe", standalone_mode=False))
    except click.UsageError as error:
        hint = f" See '{error.ctx.command_path} --help'." if error.ctx else ""
        fail(error.format_message() + hint, error.exit_code)
    except click.ClickException as error:
        fail(error.format_message(), error.exit_code)
    except click.Abort:
        fail("interrupted", SIGNAL_STATUS + signal.SIGINT)
    except (Error, OSError) as error:
        fail(error, 1)
    except MemoryError:
        fail("out of memory", 1)
