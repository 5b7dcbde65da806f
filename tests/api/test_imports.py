import subprocess
import sys

import pytest

HEAVY = {"lancedb", "torch", "transformers", "gensim", "matplotlib", "fastapi", "openai"}


def imported_by(*arguments):
    code = """
import atexit, sys
from compsieve.api.cli import main
atexit.register(lambda: print("\\n" + " ".join(sys.modules)))
main()
"""
    output = subprocess.check_output([sys.executable, "-c", code, *map(str, arguments)], text=True)
    return set(output.splitlines()[-1].split())


def test_help_imports_no_numerical_library():
    assert not imported_by("--help") & (HEAVY | {"numpy", "pandas", "pyarrow", "duckdb"})


@pytest.mark.parametrize(
    "arguments",
    [["screen", "wafer", "--model", "toy", "--mode", "prompt"], ["screen", "Fe-Co-Ni"], ["sql", "FROM selections"]],
)
def test_a_warm_command_imports_nothing_heavy(arguments, workspace, wafer, toy):
    workspace.screen(wafer)
    workspace.screen(wafer, model="toy", mode="prompt")
    assert not imported_by(*arguments) & HEAVY


def test_a_command_imports_no_other(workspace, wafer):
    workspace.screen(wafer)
    commands = {name.rpartition(".")[2] for name in imported_by("screen", "wafer") if ".api.commands." in name}
    assert "screen" in commands
    assert not commands & {"suggest", "predict", "study", "export", "embed"}
