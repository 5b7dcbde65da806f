"""A phrase with a budget, and `why`, on the bundled corpus."""

import csv
import html
import io
import re
import shlex

import duckdb
import pytest
from served import served

from compsieve.api import InputError, Workspace
from compsieve.indexer.literature.links import link_to
from compsieve.store.errors import LimitError

GRID = {"source": "Ag-Pt-Zn", "step": 20}
HER = "hydrogen evolution"


def test_a_batch_leans_on_the_phrase_and_every_door_has_its_scores(workspace, run):
    batch = workspace.screen(**GRID, budget=3, for_metric=HER)
    first = batch.to_frame().iloc[0]
    assert first.Pt > 0.5
    assert first.literature_score > 0
    assert first.literature_papers > 50
    assert "papers" in first.reason

    everything = batch.to_frame(all=True)
    stored = workspace.sql("SELECT phrase, literature, score, papers FROM literature_scores ORDER BY row")
    assert stored.score.tolist() == everything.literature_score.tolist()
    assert stored.papers.tolist() == everything.literature_papers.tolist()
    assert set(zip(stored.phrase, stored.literature, strict=True)) == {(HER, "w2v")}
    assert workspace.recorded(batch.id).to_frame(all=True).equals(everything)

    printed = run("screen", "Ag-Pt-Zn", "--step", 20, "--budget", 3, "--for", HER, "--format", "json").json
    with served(workspace) as client:
        reply = client.post("/screen", json={"library": "Ag-Pt-Zn", "step": 20, "budget": 3, "for": HER}).json()
    assert printed["rows"] == reply["rows"] == batch.to_json()["rows"]
    assert reply["phrase"] == HER

    pure = everything[everything.Pt == 1].iloc[0]
    assert workspace.why("Pt", for_metric=HER).literature_score == pytest.approx(pure.literature_score)


def test_a_transformer_asks_the_bundled_corpus(workspace, toy):
    batch = workspace.screen(**GRID, budget=2, for_metric=HER, model="toy")
    assert batch.record.topic.literature == "w2v"
    assert batch.to_frame().Pt[0] > 0.5


def test_the_phrase_is_remembered_through_an_edit_until_it_is_dropped(workspace, wafer):
    chosen = workspace.screen(wafer, budget=2, for_metric=HER)
    workspace.screen(wafer)  # the fronts neither use nor drop it
    header, *lines = wafer.read_text().splitlines()
    wafer.write_text("\n".join([header, *lines[:-1]]))
    again = workspace.screen(wafer, budget=2)
    assert again.phrase == chosen.phrase == HER
    assert any("remembered" in note and "no_phrase" in note for note in again.notes)
    assert workspace.screen(wafer, budget=2, no_phrase=True).phrase is None
    assert "literature_score" not in workspace.screen(wafer, budget=2).to_frame()


def test_suggest_with_nothing_measured_is_the_remembered_first_batch(workspace):
    chosen = workspace.screen(**GRID, budget=3, for_metric=HER)
    suggested = workspace.suggest(**GRID, batch=3)
    assert (suggested.phrase, suggested.rows) == (HER, chosen.rows)


def test_other_data_under_the_same_name_does_not_inherit_the_phrase(workspace):
    workspace.screen(["PtNi", "PdNi", "CuZn"], name="list", budget=1, for_metric=HER)
    assert workspace.screen(["Bi2Te3", "PbTe", "SnSe"], name="list", budget=1).phrase is None


def test_an_unknown_phrase_changes_no_pick_and_its_commands_are_safe_to_paste(workspace):
    plain = workspace.screen(**GRID, budget=3)
    unknown = workspace.screen(**GRID, budget=3, for_metric='-zzqx"; $(qqzx) `xqzz` \x1b')
    assert unknown.rows == plain.rows
    [note] = [note for note in unknown.notes if "does not know" in note]
    assert "\x1b" not in note
    fetch, _, train = note.splitlines()[1:]
    assert shlex.split(fetch)[:5] == ["compsieve", "corpus", "fetch", "openalex", "zzqx qqzx xqzz"]
    assert train.strip().startswith("compsieve train")


def test_a_misspelling_is_answered_with_the_word(workspace):
    evidence = workspace.why("Bi2Te3", for_metric="thermoelektric")
    assert 'Did you mean "thermoelectric"?' in evidence.notes[0]
    assert (evidence.literature_score, evidence.papers) == (0, [])
    assert "no evidence" in evidence.summary


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"budget": 2, "for_metric": " "}, InputError, "empty"),
        ({"budget": 2, "for_metric": "a" * 201}, LimitError, "limit is 200"),
        ({"budget": 2, "for_metric": HER, "no_phrase": True}, InputError, "takes no"),
        ({"budget": 2, "literature": "w2v"}, InputError, "needs for_metric"),
        ({"budget": 2, "for_metric": HER, "literature": "nobody"}, InputError, "those with papers are w2v"),
        ({"no_phrase": True}, InputError, "add budget"),
    ],
)
def test_options_that_make_no_sense_are_refused(workspace, options, error, message):
    with pytest.raises(error, match=message):
        workspace.screen(**GRID, **options)
    assert workspace.libraries().empty


def test_a_batch_file_comes_back_without_our_columns_as_metrics(workspace, run, tmp_path):
    out = run("screen", "Ag-Pt-Zn", "--step", 20, "--budget", 3, "--for", HER, "--format", "csv").out
    assert {"literature_score", "literature_papers"} < set(next(csv.reader(io.StringIO(out))))
    header, *lines = out.splitlines()
    (tmp_path / "batch.csv").write_text("\n".join([f"{header},current", *(f"{line},1.5" for line in lines)]))
    workspace.add("Ag-Pt-Zn", step=20, measurements=tmp_path / "batch.csv")
    assert workspace.sql("SELECT DISTINCT metric FROM measurements").metric.tolist() == ["current"]


def test_why_agrees_at_every_door_and_with_the_views(workspace, run):
    evidence = workspace.why("Ni7Fe3O10", for_metric="OER", exclude="O", top=3)
    frame = evidence.to_frame().set_index("element")
    assert frame.fraction.to_dict() == {"Ni": 0.7, "Fe": 0.3}
    assert (frame.lift > 1).all()
    count = "SELECT count(*) AS n FROM mentions WHERE kind = 'element' AND name = 'Ni'"
    assert workspace.sql(count).n[0] == frame.all_papers["Ni"] > frame.papers["Ni"] > 100
    naming = (
        "SELECT url FROM papers JOIN mentions USING (literature, paper) WHERE kind = 'element' AND name IN ('Ni', 'Fe')"
    )
    assert len(evidence.papers) == 3
    assert {paper.url for paper in evidence.papers} < set(workspace.sql(naming).url)

    arguments = ("why", "Ni7Fe3O10", "--for", "OER", "--exclude", "O", "--top", 3)
    with served(workspace) as client:
        reply = client.post("/why", json={"formula": "Ni7Fe3O10", "for": "OER", "exclude": ["O"], "top": 3})
        assert client.post("/why", json={"formula": "Ni"}).status_code == 422
    assert reply.json() == run(*arguments, "--format", "json").json == evidence.to_json()
    assert evidence.papers[0].url in run(*arguments).out
    assert not workspace.files.path.exists()


def test_why_uses_the_remembered_phrase_if_there_is_just_one(workspace, wafer, run):
    workspace.screen(**GRID, budget=2, for_metric="OER")
    workspace.screen(**GRID, budget=2, for_metric=HER)
    workspace.screen(wafer, budget=2)
    evidence = workspace.why("Pt")
    assert evidence.literature_score == workspace.why("Pt", for_metric=HER).literature_score
    assert evidence.notes[0].startswith(f'Using "{HER}", the phrase remembered for Ag-Pt-Zn')
    assert "--for changes it." in run("why", "Pt").err
    with served(workspace) as client:
        assert client.post("/why", json={"formula": "Pt"}).json()["phrase"] == HER

    workspace.screen(wafer, budget=2, for_metric=HER)
    assert workspace.why("Pt").phrase == HER
    workspace.screen(wafer, budget=2, for_metric="OER")
    with pytest.raises(InputError, match=f'"{HER}" for Ag-Pt-Zn.*"OER" for wafer'):
        workspace.why("Pt")
    workspace.screen(**GRID, budget=2, no_phrase=True)
    assert workspace.why("Pt").phrase == "OER"
    workspace.remove_library("wafer")
    with pytest.raises(InputError, match="say what the material is for"):
        workspace.why("Pt")


def test_why_marks_the_papers_that_name_the_formula_and_lists_them_first(workspace):
    evidence = workspace.why("Bi2Te3", for_metric="thermoelectric", top=30)
    [named] = [one.papers for one in evidence.formulas if one.formula == "Bi2Te3"]
    assert [paper.named_as for paper in evidence.papers] == ["Bi2Te3"] * named + [None] * (30 - named)
    assert f"{evidence.papers[0].url}  names it as Bi2Te3" in repr(evidence)


def test_why_takes_a_system_as_equal_shares(workspace):
    assert workspace.why("Ni-Fe", for_metric="OER").to_json() == workspace.why("NiFe", for_metric="OER").to_json()


def test_the_report_links_the_sources_and_its_call_repeats_the_batch(workspace, tmp_path):
    batch = workspace.screen(**GRID, budget=2, for_metric=f"{HER} <b>")
    page = workspace.report(tmp_path / "report.html").read_text()
    assert "co-mention, not proof" in page
    assert "<b>" not in page
    assert len(re.findall(r'href="https://(?:doi|arxiv)\.org/', page)) == 6
    call = html.unescape(re.search(r"Workspace\(\)\.screen[^<]*", page)[0])
    assert eval(call, {"Workspace": Workspace}).id == batch.id


def test_an_export_holds_a_corpus_only_once_it_is_asked_and_never_its_words(workspace, tmp_path):
    def exported(name):
        with duckdb.connect(workspace.export(tmp_path / name)) as database:
            kinds = {kind for (kind,) in database.sql("SELECT DISTINCT kind FROM mentions").fetchall()}
            return database.sql("SELECT count(*) FROM papers").fetchall()[0][0], kinds

    workspace.screen(**GRID, budget=2)
    assert exported("before.duckdb") == (0, set())
    batch = workspace.screen(**GRID, budget=2, for_metric=HER)
    assert exported("after.duckdb") == (batch.record.topic.all_papers, {"element", "formula"})


@pytest.mark.parametrize(
    ("identifier", "url"),
    [
        ("10.1002/smll.1", "https://doi.org/10.1002/smll.1"),
        ('10.1002/(SICI)1<3>"#x', "https://doi.org/10.1002/%28SICI%291%3C3%3E%22%23x"),
        ("arXiv:2505.00834", "https://arxiv.org/abs/2505.00834"),
        ("arxiv:cond-mat/0101001v2", "https://arxiv.org/abs/cond-mat/0101001v2"),
        ("https://openalex.org/W12", "https://openalex.org/W12"),
        ("javascript:alert(1)", None),
        ("https://example.com/10.1002/x", None),
        ("", None),
    ],
)
def test_only_known_identifiers_become_links(identifier, url):
    assert link_to(identifier) == url


def test_a_rare_word_is_not_drowned_by_unrelated_ones_of_its_stem(workspace):
    rare, common = (workspace.why("FeP", for_metric=word).topic.papers for word in ("phosphor", "phosphate"))
    assert rare < common / 3
