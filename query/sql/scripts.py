"""The SQL files that ship with the package."""

from functools import cache
from pathlib import Path


@cache
def sql_script(name: str) -> str:
    return (Path(__file__).parent / f"{name}.sql").read_text(encoding="utf-8")
