"""The shape of `/suggest`'s reply when it chooses systems."""

from .shapes import Reply


class System(Reply):
    rank: int
    elements: list[str]
    expected_best: float
    aim: dict[str, float]
    region: dict[str, list[float]]
    reason: str


class SystemsReply(Reply):
    library: str
    summary: str
    notes: list[str]
    systems: list[System]
