"""Elements that no pick may hold: `without`, and phrases such as `lead-free`."""

import re

import pytest
from served import served

from compsieve.api import InputError
from compsieve.indexer.literature.text.absences import read_wish

FORMULAS = ["PbTe", "PbSe", "Bi2Te3", "SnSe", "CoSb3", "Mg2Si", "CdTe", "Cu2Se", "ZnO", "NaCl"]
LEAD = {1, 2}


@pytest.fixture
def listed(tmp_path):
    (tmp_path / "list.csv").write_text("\n".join(["formula", *FORMULAS]))
    return tmp_path / "list.csv"


@pytest.mark.parametrize(
    ("phrase", "purpose", "absent"),
    [
        ("lead-free piezoelectric", "piezoelectric", "Pb"),
        ("Lead Free solder", "solder", "Pb"),
        ("Pb- and Cd–free solar absorber", "solar absorber", "Pb Cd"),
        ("Co/Ni-free cathode", "cathode", "Co Ni"),
        ("absorber without lead, tin or cadmium", "absorber", "Pb Sn Cd"),
        ("thermoelectric, not tellurides", "thermoelectric", "Te"),
        ("oxygen evolution with no Ir", "oxygen evolution", "Ir"),
        ("iron-based superconductor but no arsenic", "iron-based superconductor", "As"),
        ("cathode that contains neither Co nor Ni", "cathode", "Co Ni"),
        ("magnet, nothing with cobalt", "magnet", "Co"),
        ("catalyst, nothing precious", "catalyst", "Ru Rh Pd Os Ir Pt Ag Au"),
        ("thermoelectric; avoid Pb and Te", "thermoelectric", "Pb Te"),
        ("PGM-free oxygen reduction", "oxygen reduction", "Ru Rh Pd Os Ir Pt"),
        ("nonprecious metal catalyst", "catalyst", "Ru Rh Pd Os Ir Pt Ag Au"),
        ("non-oxide ceramic", "ceramic", "O"),
        ("lead-free", "lead-free", "Pb"),
        ("lead-free and cadmium-free solar cell absorber", "solar cell absorber", "Pb Cd"),
        ("lead-free/cadmium-free or tin-free absorber", "absorber", "Pb Cd Sn"),
        ("stable, lead-free, and cadmium-free absorber", "stable absorber", "Pb Cd"),
        ("cheap, lead-free, stable absorber", "cheap, stable absorber", "Pb"),
        ("lead-free and stable absorber", "stable absorber", "Pb"),
        ("absorber (lead-free & tin-free) for tandems", "absorber for tandems", "Pb Sn"),
        ("absorber that is both lead-free and tin-free", "absorber", "Pb Sn"),
        ("lead-free and tin-free", "lead-free and tin-free", "Pb Sn"),
        ("solder or lead-free glass", "solder or glass", "Pb"),
        ("Pt-free oxygen and hydrogen evolution", "oxygen and hydrogen evolution", "Pt"),
        ("lead-free NOR flash", "NOR flash", "Pb"),
    ],
)
def test_a_phrase_rules_elements_out(phrase, purpose, absent):
    wish = read_wish(phrase)
    assert (wish.purpose, wish.absent) == (purpose, set(absent.split()))


@pytest.mark.parametrize(
    "phrase",
    [
        *("lead halide perovskite", "carbon-free hydrogen", "CO-free hydrogen", "NO reduction on Pt", "anode-free Li"),
        *("lithium free energy", "non-magnetic", "seawater splitting without chlorine evolution", "no Li dendrites"),
    ],
)
def test_other_phrases_are_looked_up_as_they_are(phrase):
    wish = read_wish(phrase)
    assert (wish.purpose, wish.absent) == (phrase, set())


def test_a_lead_free_campaign_has_no_lead_until_the_phrase_changes(workspace, listed):
    assert LEAD & set(workspace.screen(listed, budget=5, for_metric="thermoelectric").rows)
    first = workspace.screen(listed, budget=8, for_metric="lead-free thermoelectric")
    assert set(first.rows) == set(range(1, 11)) - LEAD
    assert 'are on "thermoelectric"' in first.reading
    assert any("No pick holds Pb" in note for note in first.notes)
    assert workspace.suggest("list", batch=2).candidates == 8
    assert workspace.screen("list", budget=2, require=["Pb"]).candidates == 2
    assert workspace.screen("list", budget=2, for_metric="thermoelectric").candidates == 10


def test_why_says_that_the_phrase_rules_a_formula_out(workspace):
    assert "rules out Pb" in workspace.why("PbTe", for_metric="Pb-free thermoelectric").notes[-1]


def test_without_is_remembered_through_an_edit_until_it_is_dropped(workspace, listed):
    assert workspace.screen(listed, budget=2, without=["Pb", "Tl"]).candidates == 8
    listed.write_text("\n".join(["formula", *FORMULAS, "TlBiSe2", "GeTe"]))
    later = workspace.suggest(listed, batch=2)
    assert later.candidates == 9
    assert any("Pb, Tl, as remembered" in note for note in later.notes)
    assert workspace.screen("list").candidates == 12
    assert workspace.suggest("list", batch=2, without=["none"]).candidates == 12
    assert workspace.suggest("list", batch=2).candidates == 12


def test_the_page_offers_again_what_was_asked_and_not_what_the_phrase_added(workspace, listed):
    workspace.screen(listed, budget=2, for_metric="lead-free thermoelectric", without=["Cd"], bounds=["Co=:0"])
    with served(workspace) as client:
        page = client.get("/page/choose?library=list", headers={"Accept": "text/html"}).text
    filled = dict(re.findall(r'name="(without|high \w+)"[^>]* value="([^"]+)"', page))
    assert filled == {"without": "Cd", "high Co": "0"}


def test_a_grid_does_without_an_element(workspace):
    batch = workspace.screen("Ag-Pt-Zn", step=20, budget=3, without=["Pt"])
    assert batch.candidates == 6
    with pytest.raises(InputError, match="both present and absent"):
        workspace.screen("Ag-Pt-Zn", step=20, budget=3, without=["Pt"], require=["Pt"])


def test_a_bound_of_zero_that_lapses_is_named(workspace, listed):
    workspace.screen(listed, budget=2, bounds=["Pb+Cd=:0"])
    assert any("bound of 0 for Cd, Pb" in note for note in workspace.suggest("list", batch=2).notes)


@pytest.mark.parametrize(
    ("first", "second", "lapsed"),
    [
        ({"bounds": ["Pt=10:40", "Pd+Ag=:80"]}, {}, "bounds=['Ag+Pd=0:80', 'Pt=10:40']"),
        ({"bounds": ["Pt=10:40", "Pd=:50"]}, {"bounds": ["Pt=:60"]}, "bounds=['Pd=0:50']"),
        ({"require": ["Ag"]}, {}, "require=['Ag']"),
        ({"max_elements": 2}, {}, "max_elements=2"),
        ({"require": ["Ag"], "max_elements": 2}, {"bounds": ["Ag=10:"], "max_elements": 3}, None),
        ({"bounds": ["Pt=:40"]}, {"without": ["Pt"]}, None),
        ({"bounds": ["Pt=:0"]}, {}, None),
    ],
)
def test_limits_that_lapse_are_named_once(workspace, first, second, lapsed):
    def told():
        notes = workspace.suggest("Ag-Pd-Pt", step=10, batch=2, **second).notes
        return [note.partition(", give ")[2] for note in notes if note.startswith("Limits on the composition")]

    workspace.screen("Ag-Pd-Pt", step=10, budget=2, **first)
    assert told() == ([f"{lapsed} again."] if lapsed else [])
    assert told() == []


def test_exclude_is_not_taken_for_a_filter(workspace, listed):
    with pytest.raises(InputError, match=r'would keep "PbTe" as a candidate.*without'):
        workspace.screen(listed, budget=2, exclude=["Pb"])
    assert workspace.screen(listed, budget=2, exclude=["O"]).candidates == 10
    workspace.add(listed, exclude=["Pb"])
    assert workspace.screen("list", budget=2).candidates == 10


def test_elements_can_be_given_by_name(workspace, listed):
    assert sorted(workspace.screen(listed, budget=2, without="lead, Tin", require="tellurium").rows) == [3, 7]
    assert workspace.screen(listed, budget=1).record.parameters.without == ("Pb", "Sn")
    with pytest.raises(InputError, match='"TiN" is not an element'):
        workspace.screen(listed, budget=2, without="TiN")


def test_the_report_names_the_elements_that_were_ruled_out(workspace, listed, tmp_path):
    workspace.screen(listed, budget=2)
    assert "were ruled out" not in workspace.report(tmp_path / "report.html").read_text(encoding="utf-8")
    workspace.screen(listed, budget=2, without="Cd", for_metric="lead-free thermoelectric")
    assert "no pick holds them: Cd, Pb." in workspace.report(tmp_path / "report.html").read_text(encoding="utf-8")
