"""A library's file keeps the decimal mark that it was given."""

import pytest

from compsieve.api import InputError


@pytest.mark.parametrize(("mark", "sign", "factor"), [(",", ",", 1), (".", ",", 1000), (",", ".", 1000)])
def test_the_decimal_mark_holds_when_the_file_comes_again(workspace, tmp_path, mark, sign, factor):
    file = tmp_path / "w.csv"
    file.write_text(f"id;Ag;Pd;R\na;10;90;1{sign}250\nb;20;80;\nc;30;70;\n")
    first = workspace.add(file, decimal=mark)
    again = workspace.add(file)
    assert (again.notes, f'"{mark}", as last time' in again.summary) == (first.notes, True)

    file.write_text(file.read_text().replace("80;", f"80;2{sign}500"))
    workspace.suggest(file, batch=1, goal="max")
    file.write_text(file.read_text().replace("70;", f"70;3{sign}750"))
    workspace.add(file)
    found = workspace.sql("SELECT value FROM measurements WHERE library = 'w' ORDER BY row")
    assert found.value.tolist() == [1.25 * factor, 2.5 * factor, 3.75 * factor]


def test_a_decimal_mark_can_be_changed_and_goes_with_its_file_and_library(workspace, tmp_path):
    for name in ("w.csv", "w.txt"):
        (tmp_path / name).write_text("id;Ag;Pd;R\na;10;90;1,250\nb;20;80;\n")
    file = tmp_path / "w.csv"
    for mark, value in ((",", 1.25), (".", 1250), (",", 1.25)):
        workspace.add(file, decimal=mark)
        workspace.add(file)
        assert workspace.sql("FROM measurements WHERE library = 'w'").value.tolist() == [value]
    with pytest.raises(InputError, match="thousands separator"):
        workspace.add(tmp_path / "w.txt")
    workspace.remove_library("w")
    with pytest.raises(InputError, match="thousands separator"):
        workspace.add(file)


def test_the_decimal_mark_holds_for_a_file_that_was_crossed(workspace, tmp_path):
    file = tmp_path / "w.csv"
    file.write_text("formula;note\nAg0,5Pd0,5;a\nAg0,2Pd0,8;b\n")
    first = workspace.screen(file, budget=2, decimal=",", process={"anneal_C": [300, 500]})
    assert workspace.screen(file, budget=2, process={"anneal_C": [300, 500]}).id == first.id
