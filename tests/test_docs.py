"""The manual cannot drift: its examples run, its links lead somewhere, and it names every command and option."""

import re
import shlex
import shutil
from pathlib import Path

import click
import pytest

from compsieve.api import Workspace
from compsieve.api.cli import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES if page.name != "CHANGELOG.md")


def examples(page):
    return re.findall(r"^```(sh|python|sql)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(group=cli, path=()):
    for name, command in group.commands.items():
        yield " ".join((*path, name)), command
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, run, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs" / "example", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    variables = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, variables)
        elif language == "sql":
            assert not Workspace().sql(code).empty, code
        else:
            for line in code.replace("\\\n", " ").splitlines():
                if words := shlex.split(line, comments=True):
                    assert words[0] == "compsieve", line
                    ran = run(*words[1:])
                    assert ran.status == 0, (line, ran.err)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_every_command_and_option_is_documented_and_has_an_example():
    for name, command in commands():
        assert f"compsieve {name}" in MANUAL
        assert f"compsieve {name}" in command.help
        options = [parameter.opts for parameter in command.params if isinstance(parameter, click.Option)]
        assert [
            flags for flags in options if not any(re.search(rf"(?<![\w-]){flag}(?![\w-])", MANUAL) for flag in flags)
        ] == [], name


def test_every_method_of_the_workspace_is_documented():
    listed = (ROOT / "docs" / "python.md").read_text()
    assert [name for name in vars(Workspace) if not name.startswith("_") and f"`{name}`" not in listed] == []
