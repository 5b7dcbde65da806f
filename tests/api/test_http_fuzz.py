import subprocess
import sys
from pathlib import Path

from served import served


def test_schemathesis_finds_no_server_error(workspace, wafer, tmp_path):
    workspace.screen(wafer)
    options = (
        "--checks not_a_server_error,response_schema_conformance --phases examples,fuzzing --max-examples 25 --seed 1"
        " --request-timeout 120 --suppress-health-check too_slow"  # the verdict must not depend on the machine's speed
    )
    with served(workspace) as client:
        command = [Path(sys.executable).with_name("schemathesis"), "run", str(client.base_url.join("/openapi.json"))]
        done = subprocess.run([*command, *options.split()], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
