import os
import subprocess
import sys

import click
import pytest

from compsieve.api.cli import cli


def single_options(command=cli, path=()):
    for parameter in command.params:
        if isinstance(parameter, click.Option) and not (parameter.multiple or parameter.is_flag):
            yield path, parameter
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from single_options(subcommand, (*path, name))


def test_no_command_takes_a_single_option_twice(run):
    options = list(single_options())
    assert {(), ("screen",), ("corpus", "fetch")} <= {path for path, _ in options}
    for path, option in options:
        first = [option.opts[0], *["1"] * option.nargs]
        second = [option.opts[-1], *["2"] * option.nargs]
        refused = run(*path, *first, *second)
        assert refused.status == 2
        assert f"{option.opts[-1]} is given more than once" in refused.err


def test_a_repeat_is_found_in_any_spelling_and_after_the_groups_options(run, tmp_path):
    assert "more than once" in run("--cache", tmp_path, "screen", "--budget=2", "Ag-Pd", "--budget", "3").err


def test_flags_lists_and_values_that_look_like_options_may_repeat(run):
    ran = run("screen", "Ag-Pd-Pt", "--all", "--all", "--require", "Ag", "--require", "Pd", "--step", "25")
    assert ran.status == 0, ran.err
    assert "more than once" not in run("screen", "Ag-Pd", "--metric", "--metric").err


def test_a_stream_without_greek_letters_stops_nothing():
    code = """
import click
from compsieve.api.cli import cli, main

@cli.command(help="In Ω.")
def speak():
    click.echo("µ Ω")
    raise click.UsageError("no Ω")

main()
"""

    def speak(*options):
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        return subprocess.run([sys.executable, "-c", code, "speak", *options], env=environment, capture_output=True)

    spoken = speak()
    assert (spoken.returncode, spoken.stdout.decode().strip()) == (2, "µ Ω")
    assert rb"no \u03a9" in spoken.stderr
    assert "In Ω." in speak("--help").stdout.decode()


@pytest.mark.parametrize("style", ["table", "csv"])
def test_printed_rows_are_plain_utf8(style, run):
    assert run("sql", 'SELECT 1 AS "µΩ"', "--format", style).out.startswith("µΩ")
