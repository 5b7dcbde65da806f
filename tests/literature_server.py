"""A loopback server that answers as arXiv, OpenAlex and Scopus document, and fails when a test tells it to."""

import json
import re
import threading
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

PAGE_SIZE = 3


@dataclass
class Reply:
    status: int = 200
    body: str = ""
    headers: dict = field(default_factory=dict)


HANG = Reply(status=0)


def title(number):
    return f"Alloy {number}"


def abstract(number):
    return f"The film of sample {number} conducts as the bulk does."


def submitted(number):
    return datetime(2024, 6, 1, 12, 0, 30) - timedelta(days=number)


def atom(entries, total):
    return (
        '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:os="http://a9.com/-/spec/opensearch/1.1/">'
        f"<os:totalResults>{total}</os:totalResults>{''.join(entries)}</feed>"
    )


ARXIV_ERROR = atom(
    ["<entry><id>https://arxiv.org/api/errors#bad</id><title>Error</title><summary>bad query</summary></entry>"], 1
)


def arxiv_page(papers, query):
    if until := re.search(r" TO (\d{12})\]", query["search_query"]):
        papers = [number for number in papers if submitted(number) <= datetime.strptime(until[1], "%Y%m%d%H%M")]
    entries = [
        f"<entry><id>http://arxiv.org/abs/2401.{number:05}v2</id><title>{title(number)}</title>"
        f"<summary>\n {abstract(number)}\n</summary><published>{submitted(number).isoformat()}Z</published></entry>"
        for number in papers[int(query["start"]) :][:PAGE_SIZE]
    ]
    return atom(entries, len(papers))


def _at_cursor(papers, query):
    start = 0 if query["cursor"] == "*" else int(query["cursor"].removeprefix("a+b/="))
    page = papers[start:][:PAGE_SIZE]
    return page, f"a+b/={start + len(page)}"


def inverted(text):
    words = text.split()
    return {word: [position for position, other in enumerate(words) if other == word] for word in sorted(words)}


def openalex_page(papers, query):
    page, following = _at_cursor(papers, query)
    works = [
        {
            "id": f"https://openalex.org/W{number}",
            "doi": f"https://doi.org/10.5555/a{number}",
            "title": title(number),
            "publication_year": 2024,
            "abstract_inverted_index": inverted(abstract(number)),
        }
        for number in page
    ]
    return json.dumps({"meta": {"count": len(papers), "next_cursor": following if page else None}, "results": works})


def scopus_page(papers, query):
    page, following = _at_cursor(papers, query)
    entries = [
        {
            "prism:doi": f"10.5555/A{number}",
            "dc:title": title(number),
            "dc:description": abstract(number),
            "prism:coverDate": "2024-03-01",
        }
        for number in page
    ]
    results = {
        "opensearch:totalResults": str(len(papers)),
        "cursor": {"@current": query["cursor"], "@next": following},
        "entry": entries or [{"@_fa": "true", "error": "Result set was empty"}],
    }
    return json.dumps({"search-results": results})


PAGES = {"/api/query": arxiv_page, "/works": openalex_page, "/content/search/scopus": scopus_page}


class LiteratureServer(ThreadingHTTPServer):
    """Serves `papers`. Request number n, counted from 0, gets `faults[n]` instead if there is one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Answer)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.papers = range(8)
        self.faults = {}
        self.queries = []
        self.headers = []
        self.stopping = threading.Event()
        self.arrivals = threading.Semaphore(0)
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *_):
        self.stopping.set()
        self.shutdown()
        self.server_close()


class _Answer(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        fault = self.server.faults.get(len(self.server.queries))
        self.server.queries.append(query)
        self.server.headers.append(self.headers)
        self.server.arrivals.release()
        if fault is HANG:
            self.server.stopping.wait()
            return
        reply = fault or Reply(body=PAGES[address.path](self.server.papers, query))
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(reply.body.encode()), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply.body.encode())

    def log_message(self, *_):
        """Keep the test output quiet."""
