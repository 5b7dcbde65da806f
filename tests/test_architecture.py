"""The rules of docs/architecture.md that a check of imports cannot see."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def nodes(*folders, outside=()):
    for folder in folders:
        for path in sorted((ROOT / folder).rglob("*.py")):
            name = path.relative_to(ROOT).as_posix()
            if not name.startswith(outside):
                yield from ((name, node) for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))))


def texts(*folders, outside=()):
    """The source's strings, less its docstrings. An f-string counts as one."""
    found = list(nodes(*folders, outside=outside))
    skipped = {id(node.value) for _, node in found if isinstance(node, ast.Expr)}
    skipped |= {id(part) for _, node in found if isinstance(node, ast.JoinedStr) for part in node.values}
    for name, node in found:
        if isinstance(node, ast.JoinedStr):
            yield name, ast.unparse(node)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and id(node) not in skipped:
            yield name, node.value


def test_only_the_workspace_reads_or_edits_the_manifest():
    used = nodes("store", "indexer", "query", "api", outside=("store/workspace/",))
    assert [name for name, node in used if getattr(node, "attr", "") in ("manifest", "editing")] == []


def test_query_writes_no_sentence():
    sentence = re.compile(r"\b[a-z]+ [a-z]+ [a-z]+ [a-z]+\b")
    assert [found for found in texts("query") if sentence.search(found[1])] == []


def test_only_the_command_line_spells_flags_outside_whole_commands():
    written = texts("store", "indexer", "query", "api", outside=("api/cli/",))
    flag = re.compile(r"(?<![\w-])--[a-z]{3}")
    assert [found for found in written if flag.search(found[1]) and "compsieve " not in found[1]] == []
