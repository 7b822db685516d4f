"""What a command tells its user, apart from its results."""

import click

from pybpe._support.printable import printable
from pybpe._support.urls import without_secrets


def say(message: object) -> None:
    """One line on standard error."""
    line = " ".join(map(str.strip, str(message).splitlines()))
    click.echo("pybpe: " + printable(without_secrets(line)), err=True)
