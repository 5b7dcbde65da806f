import csv
import gzip
import io
import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from literature_server import ARXIV_ERROR, atom, inverted

from compsieve.indexer.literature.exports.files import read_documents, read_records
from compsieve.indexer.literature.records import Record, distinct
from compsieve.store.errors import InputError, NotFoundError

TITLE = '"Noble" Pd-Ag films; a survey of α phases'
ABSTRACT = "Films conduct, at 5 °C. They are stable."
HALVES = ABSTRACT.replace(" They", "\n   They")
PAPER = {"title": TITLE, "abstract": ABSTRACT, "doi": "10.5555/x1", "year": 2020}
WORK = {
    "id": "https://openalex.org/W1",
    "doi": "https://doi.org/10.5555/x1",
    "display_name": TITLE,
    "publication_year": 2020,
    "abstract_inverted_index": inverted(ABSTRACT),
}
ENTRY = {"dc:title": TITLE, "dc:description": ABSTRACT, "prism:doi": "10.5555/x1", "prism:coverDate": "2020-01-05"}


def table(header, *rows, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows([header, *rows])
    return text.getvalue()


ROW = ["Doe J.; Roe R.", TITLE, 2020, "10.5555/x1", HALVES]
COLUMNS = ["Authors", "Title", "Year", "DOI", "Abstract"]
RIS = f"TY  - JOUR\nAU  - Doe, J.\nTI  - {TITLE}\nAB  - {HALVES}\nPY  - 2020\nDO  - 10.5555/x1\nER  - \n\n"
EXPORTS = {
    "scopus.csv": table(COLUMNS, ROW, quoting=csv.QUOTE_ALL),
    "semicolons.CSV": "sep=;\n" + table([f" {name} " for name in COLUMNS], ROW, [""] * 5, delimiter=";"),
    "long cell.csv": table([*COLUMNS, "References"], [*ROW, "x" * 200_000]),
    "savedrecs.txt": f"PT\tTI\tAB\tPY\tDI\nJ\t{TITLE}\t{ABSTRACT}\t2020\t10.5555/x1\t\n",
    "quoted.txt": table(["PT", "TI", "PY", "DI", "AB"], ROW, delimiter="\t", quoting=csv.QUOTE_ALL),
    "savedrecs (1).txt": f"FN Web of Science\nVR 1.0\nPT J\nTI {TITLE}\nAB {HALVES}\nPY 2020\nDI 10.5555/x1\nER\n\nEF",
    "export.ris": RIS,
    "ris.txt": "Provider: a publisher\n\n" + RIS.replace("TI  -", "T1  -").replace("AB  -", "N2\xa0 –"),
    "repeated tag.ris": RIS.replace("\n   They", "\nAB  - They"),
    "library.bib": "Scopus\nEXPORT DATE: 1 May 2020\n\n@comment{x}\n@ARTICLE{Van Doe2020,\n"
    f"Title = {{{TITLE.replace('Pd-Ag', '{Pd}-{Ag}')}}},\nnote={{a}},\nnote={{b}},\n"
    f'abstract = "{HALVES}",\nyear = 2020, doi={{10.5555/x1}}\n}}\n',
    "papers.jsonl": json.dumps(PAPER) + "\n\n",
    "list.json": json.dumps([PAPER], indent=1),
    "openalex.json": json.dumps({"meta": {}, "results": [WORK]}),
    "snapshot": json.dumps(WORK),
    "scopus.json": json.dumps({"search-results": {"entry": [ENTRY]}}, indent=1),
    "arxiv.xml": atom(
        [
            f"<entry><title>{TITLE}</title><summary>{HALVES}</summary><published>2020-01-05T10:00:00Z</published>"
            '<doi xmlns="http://arxiv.org/schemas/atom">10.5555/x1</doi></entry>'
        ],
        1,
    ),
}
SAVED_AS = {
    "utf-8": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
}


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("name", EXPORTS)
def test_every_format_gives_the_same_paper(write, name, saved_as):
    content = SAVED_AS[saved_as](EXPORTS[name])
    for path in write(name, content), write(f"{name}.gz", gzip.compress(content)):
        assert list(read_records(path)) == [Record(TITLE, ABSTRACT, "10.5555/x1", 2020)]


@pytest.mark.parametrize("name", ["scopus.csv", "export.ris", "library.bib", "papers.jsonl", "savedrecs.txt"])
def test_exports_joined_end_to_end(write, name):
    assert [record.title for record in read_records(write(name, EXPORTS[name].encode("utf-8-sig") * 2))] == [TITLE] * 2


def test_a_folder_of_overlapping_exports_gives_each_paper_once(write, tmp_path):
    for name, content in EXPORTS.items():
        write(f"exports/{name}", content)
    write("exports/.DS_Store", b"\0\xff")
    write("exports/more/notes.txt", "Abstract, in a word.\n\n[1] Pt is noble.\n")
    assert sorted(read_documents([tmp_path / "exports"])) == [
        f"{TITLE}. {ABSTRACT}",
        "Abstract, in a word.",
        "[1] Pt is noble.",
    ]


def test_missing_files_are_refused_before_anything_is_read(write, tmp_path):
    with pytest.raises(NotFoundError, match=r"typo\.ris does not exist"):
        read_documents([write("a.ris", RIS), tmp_path / "typo.ris"])
    (tmp_path / "empty").mkdir()
    with pytest.raises(NotFoundError, match="holds no files"):
        read_documents([tmp_path / "empty"])


def test_bibtex_entries_may_be_written_loosely(write):
    text = '@string{a = "b"}\n@article(a, funding text 1={a = {b}, c}, month = jan, title="One, {"}two",)\n'
    text += "@book{,title={Three (3)}} @misc{c, title = {Four}, year = 2020}"
    assert [record.title for record in read_records(write("a.bib", text))] == ['One, "two', "Three (3)", "Four"]


def test_bibtex_keeps_its_latex_and_loses_its_protection(write):
    title = r"{{NiFe}} on {TiO}{\textless}sub{\textgreater}2{\textless}/sub{\textgreater} \emph{and {Pt}} CO$_{2}$"
    [record] = read_records(write("a.bib", f"@article{{a, title = {{{title}}} }}"))
    assert record.title == r"NiFe on TiO<sub>2</sub> \emph{and Pt} CO$_{2}$"


def test_placeholders_are_not_text(write, caplog):
    rows = [["Why Na?", "[No abstract available]"], ["[No title available]", "N/A"], ["Na", " - "]]
    assert list(read_documents([write("a.csv", table(["Title", "Abstract"], *rows))])) == ["Why Na?", "Na"]
    assert "holds no abstracts" in caplog.text


LONG = "Reduction of CO{} on sputtered copper films at high current density"


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        (Record("A", "x", "10.5555/AB"), Record("B", "y", "10.5555/ab"), True),
        (Record(LONG.format("<sub>2</sub>"), "x"), Record(LONG.format("$_2$").upper(), "y"), True),
        (Record(LONG.format("₂"), "preprint", "arXiv:1"), Record(LONG.format("2"), "final", "10.5555/a"), True),
        (Record("Alloys", "The same."), Record("ALLOYS", "The same"), True),
        (Record("Alloys", "One review."), Record("Alloys", "Another review."), False),
        (Record("A", "x", "1"), Record("B", "y", "1"), False),
        (Record("", "合金"), Record("", "氧化物"), False),
    ],
)
def test_when_two_records_are_one_paper(first, second, same):
    assert list(distinct([first, second])) == ([first] if same else [first, second])


def test_the_record_with_the_abstract_wins_whichever_comes_first():
    bare, full = Record("Alloys", "", "10.5555/a"), Record("Alloys", "They mix.", "10.5555/a")
    assert list(distinct([bare, full])) == list(distinct([full, bare])) == [full]


def test_a_torn_last_line_is_left_out_with_a_warning(write, caplog):
    assert len(list(read_records(write("a.jsonl", json.dumps(PAPER) + '\n{"title": "Cut o')))) == 1
    assert "line 2 is cut off" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("library.csv", "Ag,Pd\n1,0\n", "no column is named Title or Abstract"),
        ("a.csv", '"Authors,""Title"",""Abstract""";;;\n', "spreadsheet"),
        ("a.csv", 'Title,Abstract\nA,b\nC,"cut off', "line 3 is broken"),
        ("a.csv", "Title,Abstract\nA,b, and c\n", "line 2 is broken .3 cells under 2 columns"),
        ("a.csv", "Title,Abstract\nCafé,b\n".encode("cp1252"), "save it as UTF-8"),
        ("savedrecs.xls", b"PK\3\4\0\0", "in the form of CSV"),
        ("a.ris", RIS + RIS[:40], "record at line 10 is cut off"),
        ("a.ris", RIS[:40] + "\n" + RIS, "record at line 1 is cut off"),
        ("a.bib", "\n@article{a, title={Open {brace}}\n@article{b, title={B}}", "entry at line 2"),
        ("a.jsonl", '{"title": "A"}\n{"title": \n{"title": "B"}\n', "line 2 is not valid JSON"),
        ("a.jsonl", '{"title": "A"}\n{"Ag": 0.5}\n', "line 2 holds no paper"),
        ("a.jsonl", '{"abstract_inverted_index": {"a": [1e999]}}\n', "line 1 holds no paper"),
        ("a.json", '[\n{"title": "A"},\n{"title"', "line 3 is not valid JSON"),
        ("a.jsonl", b'{"title": "A"}\n' * 9000 + b"\xff", "save it as UTF-8"),
        ("a.jsonl.gz", gzip.compress(b'{"title": "A"}\n', mtime=0)[:-9], "not a whole gzip file"),
        ("a.xml", ARXIV_ERROR, "bad query"),
        ("a.xml", '<?xml version="1.0"?><records/>', "not an arXiv Atom feed"),
        ("a.xml", "<feed><entry>", "XML is broken"),
        ("scopus.txt", "Scopus\nEXPORT DATE: 1 May 2020\n\nDoe J.\nAlloys\n", "Scopus's plain text"),
        ("pubmed.txt", "PMID- 1\nTI  - Alloys\n", "PubMed"),
        ("a.csv", "<!DOCTYPE html><title>Sign in</title>", "web page"),
        ("script.py", "print(1)\n", "none of the formats"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(write, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        list(read_records(write(name, content)))


WORDS = st.lists(st.text("ab α\"',;\t\n{}%@", max_size=6), max_size=5).map(lambda parts: "x".join(["", *parts, "y"]))


@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_text_survives_a_table(papers, delimiter):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.csv")
        path.write_text(table(["Title", "Abstract"], *papers, delimiter=delimiter), encoding="utf-8")
        assert list(read_records(path)) == [Record(*(" ".join(text.split()) for text in paper)) for paper in papers]


@given(st.sampled_from(list(EXPORTS)), st.integers(0, 300), st.integers(0, 300), st.text(max_size=3))
def test_a_damaged_export_gives_records_or_a_message(name, start, length, inserted):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_text(EXPORTS[name][:start] + inserted + EXPORTS[name][start + length : 900], encoding="utf-8")
        try:
            assert all(document.strip() for document in read_documents([path]))
        except InputError as error:
            assert name in str(error)


@pytest.mark.parametrize(
    ("name", "records", "abstracts"),
    [
        ("arxiv_empty.xml", 0, 0),
        ("arxiv_page1.xml", 10, 10),
        ("arxiv_page2.xml", 10, 10),
        ("openalex_web_export.csv", 9, 9),
        ("openalex_works.json", 3, 1),
        ("openalex_works_select.json", 5, 5),
        ("scopus.bib", 12, 2),
        ("scopus.ris", 10, 10),
        ("scopus_2026_hea.csv", 20, 20),
        ("scopus_older_header.csv", 10, 10),
        ("wos.ris", 10, 7),
        ("wos_plaintext.txt", 10, 10),
        ("wos_tab_utf16.txt", 15, 14),
        ("wos_tab_utf8.txt", 15, 14),
        ("zotero.ris", 10, 8),
    ],
)
def test_real_exports(shared_data, name, records, abstracts):
    found = list(read_records(shared_data / "exports" / name))
    assert [len(found), sum(bool(record.abstract) for record in found)] == [records, abstracts]
    assert all(record.title and record.year for record in found)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("scopus_mangled_by_spreadsheet.csv", "a spreadsheet has saved"),
        ("arxiv_error_http400.xml", "arXiv sent an error"),
    ],
)
def test_real_broken_exports(shared_data, name, cause):
    with pytest.raises(InputError, match=cause):
        list(read_records(shared_data / "exports" / name))


def test_real_exports_of_one_search_agree(shared_data):
    exports = [shared_data / "exports" / name for name in ("scopus.ris", "scopus_older_header.csv")]
    assert list(read_documents(exports)) == list(read_documents(exports[1:]))
