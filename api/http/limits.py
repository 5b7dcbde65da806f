"""What one request may ask for. The command line and Python, which serve one user, allow more."""

from dataclasses import dataclass

from compsieve.store.errors import LimitError
from compsieve.store.wording import option


@dataclass(frozen=True)
class Limits:
    body_bytes: int = 64 * 2**20
    grid: int = 10**9
    """Compositions that the constraints allow."""
    prompts: int = 100_000
    """Samples in prompt mode."""
    json_rows: int = 100_000
    """In one reply. CSV and Arrow replies are not limited by rows."""
    sql_seconds: float = 30
    sql_memory_bytes: int = 2 * 2**30
    sql_result_bytes: int = 256 * 2**20

    def check_prompts(self, owner: str, samples: int) -> None:
        if samples > self.prompts:
            raise LimitError(f"{owner} has {samples:,} samples, and prompt mode over HTTP takes {self.prompts:,}")

    def check_json_rows(self, rows: int, how_to_page: str) -> None:
        if rows > self.json_rows:
            ways_out = f"use {how_to_page}, or {option('format', 'csv')}"
            raise LimitError(f"{rows:,} rows are past the limit of {self.json_rows:,} for JSON: {ways_out}")

    def check_json_page(self, total: int, offset: int, limit: int | None) -> None:
        rows = total - offset
        self.check_json_rows(min(rows, limit or rows), '"offset" and "limit"')
