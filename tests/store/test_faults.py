"""The short form of scripts/faults.py, which holds the assertions about what the store promises."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

TRIALS = {"kills": 8, "interrupts": 1, "full": 1, "damage": 1, "crowd": 1, "read-only": 1}


@pytest.mark.skipif(sys.platform != "linux", reason="the trials fork, and drop capabilities")
def test_the_store_keeps_its_promises():
    script = Path(__file__).parents[2] / "scripts" / "faults.py"
    output = subprocess.check_output([sys.executable, script, *(f"{name}={count}" for name, count in TRIALS.items())])
    tallies = {name: tally for line in output.splitlines() for name, tally in json.loads(line).items()}
    assert tallies.pop("crowd")["jobs"] == 24
    assert tallies.pop("read-only") == {"served": 9, "refused with the cause": 4}
    assert all(sum(tally.values()) == TRIALS[name] for name, tally in tallies.items())
