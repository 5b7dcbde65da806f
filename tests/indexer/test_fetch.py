import json
import logging
import sys
import traceback

import pytest
import requests
from filelock import FileLock
from literature_server import ARXIV_ERROR, HANG, LiteratureServer, Reply, abstract, atom, title

from compsieve.indexer.literature.exports.files import read_documents
from compsieve.indexer.literature.services import arxiv, connection
from compsieve.indexer.literature.services.fetch import SERVICES, FetchSummary, fetch
from compsieve.store.errors import InputError, ServiceError, StoreError

KEY = "s3cret-key"
each_service = pytest.mark.parametrize("service", SERVICES)
PASSING_FAULTS = {
    "429": Reply(429, headers={"Retry-After": 1}),
    "500": Reply(500, "<html>Oops"),
    "503": Reply(503, headers={"Retry-After": "soon"}),
    "login page": Reply(200, "<html>Sign in to the network</html>"),
    "cut-off reply": Reply(200, "{", {"Content-Length": 500}),
    "time-out": HANG,
}


@pytest.fixture
def server():
    with LiteratureServer() as server:
        yield server


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that would have been slept, on a clock that stands still."""
    waits = []
    monkeypatch.setattr(connection, "sleep", waits.append)
    monkeypatch.setattr(connection, "monotonic", lambda: 0.0)
    return waits


@pytest.fixture
def output(tmp_path):
    return tmp_path / "papers" / "alloys.jsonl"


@pytest.fixture
def run(server, output, monkeypatch):
    """Fetch from the loopback server, which is the only address that these tests use."""
    monkeypatch.setenv("OPENALEX_API_KEY", KEY)
    monkeypatch.setenv("SCOPUS_API_KEY", KEY)
    monkeypatch.delenv("SCOPUS_INST_TOKEN", raising=False)
    plain_get = requests.Session.get

    def get(session, url, *, timeout, **options):
        # Only a request that is meant to hang gets a short time-out, so a slow machine changes nothing.
        hangs = server.faults.get(len(server.queries)) is HANG
        try:
            return plain_get(session, url, timeout=(timeout[0], 0.02) if hangs else timeout, **options)
        finally:
            assert server.arrivals.acquire(timeout=30)

    monkeypatch.setattr(requests.Session, "get", get)
    return lambda service, keywords=("alloy",), **options: fetch(service, keywords, output, url=server.url, **options)


def assert_holds(output, numbers):
    assert list(read_documents([output])) == [f"{title(number)}. {abstract(number)}" for number in numbers]
    assert len(output.read_text().splitlines()) == len(numbers)


@each_service
def test_pages_are_followed_to_the_end_and_a_rerun_adds_nothing(run, service, output):
    assert run(service) == FetchSummary(added=8, skipped=0, papers=8)
    assert run(service).added == 0
    assert_holds(output, range(8))
    assert json.loads(output.read_text().splitlines()[0])["year"] == 2024


@each_service
def test_no_results(run, service, server):
    server.papers = []
    assert run(service) == FetchSummary()
    assert len(server.queries) == 1


@each_service
@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_a_passing_fault_is_retried(run, service, server, output, fault):
    server.faults = {1: PASSING_FAULTS[fault]}
    run(service)
    assert_holds(output, range(8))


@each_service
@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_finished_pages_survive_a_lasting_fault(run, service, server, output, fault):
    server.faults = dict.fromkeys(range(1, 1 + connection.ATTEMPTS), PASSING_FAULTS[fault])
    with pytest.raises(ServiceError, match="keeps its 3 papers"):
        run(service)
    assert_holds(output, range(3))
    assert run(service) == FetchSummary(added=5, skipped=0, papers=8)
    assert_holds(output, range(8))


@each_service
def test_finished_pages_survive_ctrl_c(run, service, server, output, monkeypatch):
    def interrupt(seconds):
        if len(server.queries) == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(connection, "sleep", interrupt)
        run(service)
    assert_holds(output, range(6))
    assert run(service) == FetchSummary(added=2, skipped=0, papers=8)


@each_service
def test_a_file_torn_anywhere_is_completed(run, service, output):
    run(service)
    whole = output.read_bytes()
    line_end = whole.index(b"\n")
    for size in [0, 1, 20, line_end, line_end + 1, *range(line_end + 2, len(whole), 230), len(whole) - 1]:
        output.write_bytes(whole[:size])
        run(service)
        assert_holds(output, range(8))


@each_service
def test_the_limit_counts_over_runs_and_can_be_raised(run, service, server, output):
    assert run(service, limit=4).added == 4
    assert run(service, limit=4).added == 0
    assert len(server.queries) == 2
    run(service, limit=7)
    assert_holds(output, range(7))


def test_other_searches_and_services_add_without_duplicates(run, server, output):
    run("scopus", limit=5)
    server.papers = range(2, 10)
    assert run("scopus", ["oxide"]) == FetchSummary(added=5, skipped=3, papers=10)
    server.papers = range(12)
    assert run("openalex").added == 2
    assert run("arxiv").added == 0
    assert_holds(output, range(12))


def test_a_paper_without_an_abstract_does_not_block_its_full_record(run, server, output):
    bare = {"opensearch:totalResults": "1", "entry": [{"prism:doi": "10.5555/a0", "dc:title": title(0)}]}
    server.faults = {0: Reply(body=json.dumps({"search-results": bare}))}
    assert run("scopus") == FetchSummary(skipped=1)
    run("openalex")
    assert_holds(output, range(8))


@pytest.mark.parametrize("service", ["openalex", "scopus"])
def test_an_expired_cursor_starts_the_search_again(run, service, server, output):
    run(service, limit=3)
    server.faults = {1: Reply(400)}
    assert run(service) == FetchSummary(added=5, skipped=3, papers=8)


def test_waits_double_and_honour_retry_after(run, server, waits):
    server.faults = {0: Reply(502), 1: Reply(502), 2: Reply(503, headers={"Retry-After": 45})}
    run("scopus")
    assert [wait for wait in waits if wait > 1] == [2, 4, 45]


def test_a_pause_of_hours_is_reported_rather_than_slept(run, server):
    server.faults = {0: Reply(503, headers={"Retry-After": 7200})}
    with pytest.raises(ServiceError, match="120 minutes"):
        run("arxiv")


def test_arxiv_is_asked_once_in_three_seconds(run, waits):
    run("arxiv")
    assert waits == [0, 3, 3]


@pytest.mark.parametrize("claimed_total", [8, 0])
def test_an_empty_arxiv_page_before_the_end_is_retried(run, server, output, claimed_total):
    server.faults = {1: Reply(body=atom([], claimed_total))}
    run("arxiv")
    assert_holds(output, range(8))


def test_arxiv_goes_on_by_date_where_offsets_end(run, server, output, monkeypatch):
    monkeypatch.setattr(arxiv, "_DEEPEST_OFFSET", 6)
    server.papers = range(20)
    run("arxiv", limit=9)
    run("arxiv")
    assert_holds(output, range(20))
    assert max(int(query["start"]) for query in server.queries) < 6


SCOPUS_QUOTA = {"X-ELS-Status": "QUOTA_EXCEEDED - Quota Exceeded", "X-RateLimit-Reset": 1800000000}
SCOPUS_WRONG_KEY = json.dumps({"error-response": {"error-message": f"Invalid key {KEY}"}})
SCOPUS_NO_ACCESS = json.dumps({"service-error": {"status": {"statusText": "Use of the cursor is restricted"}}})


@pytest.mark.parametrize(
    ("service", "reply", "message"),
    [
        ("arxiv", Reply(400, ARXIV_ERROR), "bad query"),
        ("arxiv", Reply(200, ARXIV_ERROR), "bad query"),
        ("openalex", Reply(429), "daily budget"),
        ("openalex", Reply(429, headers={"Retry-After": 30000}), "daily budget"),
        ("openalex", Reply(401, json.dumps({"error": f"{KEY} is unknown"})), "is unknown.*set OPENALEX_API_KEY"),
        ("scopus", Reply(429, headers=SCOPUS_QUOTA), "quota is spent until 2027-01-15 08:00 UTC"),
        ("scopus", Reply(401, SCOPUS_WRONG_KEY), "Invalid key.*set SCOPUS_API_KEY"),
        ("scopus", Reply(403, SCOPUS_NO_ACCESS), "cursor is restricted.*SCOPUS_INST_TOKEN"),
        ("scopus", Reply(302, headers={"Location": "/content/search/scopus"}), "HTTP 302"),
    ],
)
def test_a_refusal_stops_at_once_and_never_shows_the_key(run, server, output, caplog, service, reply, message):
    caplog.set_level(logging.DEBUG)
    server.faults = {1: reply}
    with pytest.raises(ServiceError, match=message) as raised:
        run(service)
    assert len(server.queries) == 2
    assert_holds(output, range(3))
    stored = "".join(file.read_text() for file in output.parent.iterdir())
    assert KEY not in "".join(traceback.format_exception(raised.value)) + caplog.text + stored + str(server.queries)


@pytest.mark.parametrize(("service", "status"), [("openalex", 403), ("scopus", 429), ("arxiv", 429), ("arxiv", 406)])
def test_throttling_only_slows_down(run, server, output, waits, service, status):
    server.faults = {1: Reply(status, headers={"X-ELS-Status": "TOO_MANY_REQUESTS"})}
    run(service)
    assert_holds(output, range(8))
    assert 2 in waits


def test_keys_go_to_their_own_service_alone(run, server, monkeypatch):
    monkeypatch.setenv("SCOPUS_INST_TOKEN", "token\n")
    for service in ("arxiv", "openalex", "scopus"):
        server.papers = []
        run(service)
    sent = [
        [headers[name] for name in ("Authorization", "X-ELS-APIKey", "X-ELS-Insttoken")] for headers in server.headers
    ]
    assert sent == [[None, None, None], [f"Bearer {KEY}", None, None], [None, KEY, "token"]]


@pytest.mark.parametrize(("value", "message"), [("", "needs a key"), ("s3cret\nkey", "copy the key again")])
def test_a_missing_or_malformed_key_is_refused_before_any_request(run, server, output, monkeypatch, value, message):
    monkeypatch.setenv("SCOPUS_API_KEY", value)
    with pytest.raises(InputError, match=message) as raised:
        run("scopus")
    assert "s3cret" not in str(raised.value)
    assert not server.queries and not output.exists()


def test_a_key_for_this_machine_does_not_pass_through_the_proxy(run, monkeypatch):
    with LiteratureServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.delenv("no_proxy", raising=False)
        monkeypatch.delenv("NO_PROXY", raising=False)
        assert run("scopus").added == 8
        assert not proxy.queries


def test_a_key_is_not_sent_unencrypted(run, server, monkeypatch):
    monkeypatch.setattr(connection, "THIS_MACHINE", ())
    with pytest.raises(InputError, match="unencrypted"):
        run("scopus")
    assert not server.queries


@pytest.mark.parametrize(
    ("service", "expected"),
    [
        (
            "arxiv",
            {
                "search_query": '(ti:"Ni OH 2 OR x" OR abs:"Ni OH 2 OR x" OR ti:"high-entropy" OR abs:"high-entropy")'
                " AND submittedDate:[201501010000 TO 202412312359]"
            },
        ),
        (
            "openalex",
            {
                "search.title_and_abstract": '"Ni OH 2 OR x" OR "high-entropy"',
                "filter": "has_abstract:true,language:en,from_publication_date:2015-01-01,"
                "to_publication_date:2024-12-31,is_oa:true",
                "per_page": "100",
            },
        ),
        (
            "scopus",
            {
                "query": 'TITLE-ABS-KEY("Ni OH 2 OR x" OR "high-entropy") AND LANGUAGE(english)'
                " AND PUBYEAR > 2014 AND PUBYEAR < 2025 AND OPENACCESS(1)",
                "view": "COMPLETE",
                "count": "25",
            },
        ),
    ],
)
def test_keywords_stay_text_beside_the_filters(run, server, service, expected):
    run(service, ["high-entropy", 'Ni(OH)₂") OR {x*\\'], years=(2015, 2024), open_access=True)
    assert expected.items() <= server.queries[0].items()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"service": "scholar"}, "choose arxiv, openalex, scopus"),
        ({"keywords": []}, "one or more keywords"),
        ({"keywords": "alloy"}, "list"),
        ({"keywords": ["*"]}, "no letters"),
        ({"years": (2024, 2015)}, "backwards"),
        ({"years": (None, 24)}, "24 is not a year"),
        ({"limit": 0}, "at least 1"),
    ],
)
def test_bad_arguments(run, server, arguments, message):
    with pytest.raises(InputError, match=message):
        run(**{"service": "arxiv", **arguments})
    assert not server.queries


def test_bad_addresses_and_file_names(server, output):
    with pytest.raises(InputError, match="web address"):
        fetch("arxiv", ["alloy"], output, url=server.url.removeprefix("http://"))
    with pytest.raises(InputError, match=r"ends in \.jsonl"):
        fetch("arxiv", ["alloy"], output.with_suffix(".gz"), url=server.url)


@pytest.mark.parametrize("content", ["my notes", "Ag,Pd\n1,0\n", '{"Ag": 1}', '{"title": "a\n{"title": "b"}\n'])
def test_a_file_of_something_else_is_left_untouched(run, output, content):
    output.parent.mkdir()
    output.write_text(content)
    with pytest.raises(InputError, match="line 1 is not a paper"):
        run("arxiv")
    assert output.read_text() == content


def test_two_fetches_cannot_share_a_file(run, output):
    with FileLock(output.with_name(f".{output.name}.lock")), pytest.raises(StoreError, match="another fetch"):
        run("arxiv")


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "tenacity", None)
    with pytest.raises(InputError, match=r"\[literature\]"):
        run("arxiv")
