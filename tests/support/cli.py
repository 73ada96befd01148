"""The command line, run in this process."""

from click.testing import CliRunner

from pantrack.cli import main


def invoke(*arguments):
    """Anything but an orderly exit is raised, so a traceback fails the test."""
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
