"""The short form of scripts/faults.py, which holds the assertions about what the store promises."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

TRIALS = {"kills": 9, "interrupts": 1, "full": 3, "damage": 2}
OTHERS = ["read-only", "crowd=1", "ledger-crowd=1", "papers-crowd=1"]


@pytest.mark.skipif(sys.platform != "linux", reason="the trials fork, and drop capabilities")
def test_the_store_keeps_its_promises():
    script = Path(__file__).parents[2] / "scripts" / "faults.py"
    counted = [f"{name}={count}" for name, count in TRIALS.items()]
    output = subprocess.check_output([sys.executable, script, *counted, *OTHERS])
    tallies = {name: tally for line in output.splitlines() for name, tally in json.loads(line).items()}
    assert tallies.pop("crowd")["jobs"] == 24
    assert tallies.pop("ledger-crowd")["writes"] >= 9
    assert tallies.pop("papers-crowd")["models"] == 4
    assert tallies.pop("read-only") == {"served": 10, "refused with the cause": 5}
    assert all(sum(tally.values()) == TRIALS[name] for name, tally in tallies.items())
