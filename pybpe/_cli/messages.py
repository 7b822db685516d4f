"""What a command tells its user, apart from its results."""

import click

from pybpe._support.printable import printable


def say(message: object) -> None:
    """One line on standard error."""
    click.echo("pybpe: " + printable(" ".join(map(str.strip, str(message).splitlines()))), err=True)
