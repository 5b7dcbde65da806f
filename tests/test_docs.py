"""The manual cannot drift: its examples run and print what it shows, its links work, and it names every option."""

import re
import shlex
import shutil
from pathlib import Path

import click
import pytest

from compsieve.api import Workspace
from compsieve.api.cli import cli
from compsieve.query.sql.views import VIEWS
from compsieve.store.reading import read_compositions

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
MANUAL = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
PAGES = [*MANUAL, ROOT / "CHANGELOG.md"]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def examples(page):
    """The blocks that run, and the `output` blocks that show what the command before them prints. `text` never runs."""
    return [(language, code) for language, code in BLOCK.findall(text_of(page)) if language != "text"]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name_of)
def test_the_examples_run_and_print_what_is_shown(page, run, tmp_path, monkeypatch):
    shutil.copytree(DOCS / "example", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    variables = {}
    printed = ""
    for language, code in examples(page):
        if language == "python":
            exec(code, variables)
        elif language == "sql":
            assert not Workspace().sql(code).empty, code
        elif language == "output":
            assert set(code.splitlines()) <= set(printed.splitlines()), f"The command now prints:\n{printed}"
        else:
            assert language == "sh"
            for line in code.splitlines():
                program, *arguments = shlex.split(line)
                ran = run(*arguments)
                assert (program, ran.status) == ("compsieve", 0), (line, ran.err)
                printed = ran.err + ran.out


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text_of(page)), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def links(page):
    """Each local link or picture, as its file and its anchor."""
    found = re.findall(r'(?:\]\(|src=")(?!https?:)([^)"#]*)#?([^)"]*)', text_of(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists(), target
        assert not anchor or anchor in anchors(target), (target, anchor)


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) - {target for target, _ in links(ROOT / "README.md")} == set()


def test_pages_that_the_code_names_exist():
    folders = ("api", "indexer", "query", "store", "scripts", "tests")
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.py")]
    named = {page for file in files for page in re.findall(r"\bdocs/[\w/-]+\.md", text_of(file))}
    assert named
    assert {page for page in named if not (ROOT / page).exists()} == set()


def commands(group=cli, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield " ".join((*path, name)), command
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))


def options(command):
    return [parameter for parameter in command.params if isinstance(parameter, click.Option)]


def code_in(markdown):
    """Each line of a block, and each span between backticks."""
    lines = [line for _, code in BLOCK.findall(markdown) for line in code.splitlines()]
    return lines + re.findall(r"`([^`]+)`", BLOCK.sub("", markdown))


def flags_in(code):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", code))


def documents(markdown, command, flag):
    """Whether one section has the flag as code, beside the command. A flag in another command's example is no use."""
    names_command = re.compile(rf"(compsieve )?{command}( |$)")
    for section in re.split(r"^## ", markdown, flags=re.MULTILINE):
        code = code_in(section)
        own = [piece for piece in code if names_command.match(piece)]
        bare = [piece for piece in code if piece.startswith("-")]
        if own and any(flag in flags_in(piece) for piece in own + bare):
            return True
    return False


@pytest.mark.parametrize(
    ("markdown", "is_documented"),
    [
        ("```sh\ncompsieve why Pt --top 3\n```", True),
        ("`why` lists as many as `--top N` says.", True),
        ("`why` has `--top-papers` and `--no-top`.", False),
        ("`why` has --top.", False),
        ("This is why `--top` exists.", False),
        ("`why` is unlike `compsieve similar Pt --top 3`.", False),
        ("`why` lists papers.\n## Samples\n`similar` takes `--top`.", False),
    ],
)
def test_an_option_is_not_documented_by_accident(markdown, is_documented):
    assert documents(markdown, "why", "--top") == is_documented


def test_every_option_is_documented():
    """Commands share an option if its flags and its help are the same. It is then enough to document it for one."""
    owners = {}
    for name, command in [("compsieve", cli), *commands()]:
        for option in options(command):
            assert option.help and not option.help.startswith("["), (name, option.opts)
            owners.setdefault((tuple(option.opts), option.help), []).append(name)
    pages = [text_of(page) for page in MANUAL]
    missing = [
        (names, flags)
        for (flags, _), names in owners.items()
        if not any(documents(page, name, flag) for page in pages for name in names for flag in flags)
    ]
    assert missing == []


def test_every_documented_option_exists():
    flags = {name: {flag for option in options(command) for flag in option.opts} for name, command in commands()}
    flags[""] = {flag for option in options(cli) for flag in option.opts}
    for piece in (piece for page in MANUAL for piece in code_in(text_of(page))):
        named = [name for name in flags if f"{piece.removeprefix('compsieve ')} ".startswith(f"{name} ")]
        if named or piece.startswith(("--", "compsieve ")):
            allowed = {"--help"}.union(*(flags[name] for name in named or flags))
            assert flags_in(piece) <= allowed, piece


def test_every_command_has_an_example_in_the_manual_and_in_its_help():
    code = [piece for page in MANUAL for piece in code_in(text_of(page))]
    for name, command in commands():
        assert any(re.match(rf"compsieve {name}( |$)", piece) for piece in code), name
        assert f"compsieve {name}" in command.help


def test_the_help_lists_every_command_under_a_purpose(run):
    _, _, purposes = run("--help").out.partition("Run a campaign:")
    assert sorted(re.findall(r"^  (\w+)  ", purposes, re.MULTILINE)) == sorted(cli.commands)


def test_every_method_of_the_workspace_is_documented():
    methods = {name for name in vars(Workspace) if not name.startswith("_")}
    assert methods - set(code_in(text_of(DOCS / "python.md"))) == set()


def test_every_view_is_documented():
    assert set(VIEWS) - set(code_in(text_of(DOCS / "reference" / "results.md"))) == set()


def test_the_formulas_of_the_reference_are_read_as_it_says():
    section = text_of(DOCS / "reference" / "reading.md").partition("## Formulas")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| (`.*`) \| (.*) \|$", section, re.MULTILINE)
    is_left_out = {formula: "left out" in reading for formulas, reading in rows for formula in code_in(formulas)}
    _, _, reasons = read_compositions(list(is_left_out))
    assert set(is_left_out.values()) == {True, False}
    assert {formula: row in reasons for row, formula in enumerate(is_left_out)} == is_left_out
