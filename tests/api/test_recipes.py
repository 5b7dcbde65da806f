"""The manual's recipes for other packages, each of which runs where its package is installed."""

from pathlib import Path

import pytest
from served import served

RECIPES = Path(__file__).parents[2] / "docs" / "recipes"


@pytest.mark.parametrize("package", ["pymatgen", "baybe", "lancedb", "langchain_openai"])
def test_the_recipe_runs(package, workspace, tmp_path, monkeypatch):
    pytest.importorskip(package)
    recipe = (RECIPES / f"with_{package}.py").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COMPSIEVE_TOKEN", "a-token-for-this-test")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with served(workspace, token="a-token-for-this-test") as client:
        exec(recipe.replace("http://localhost:8000", str(client.base_url).rstrip("/")), {})
