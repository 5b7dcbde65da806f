"""Show on which platforms and Pythons compsieve installs from wheels alone, with no compiler.

    pip install uv
    python scripts/check_wheels.py

uv resolves the dependencies for each platform from this machine; nothing is installed or run. The exit status is 1 if
a supported platform lacks a wheel that compsieve itself, without extras, needs.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

PYPROJECT = Path(__file__).parents[1] / "pyproject.toml"
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
EXTRAS = ("literature", "transformers", "ray")
OLDEST_MACOS = "14.0"
SUPPORTED = {
    "Windows x64": "x86_64-pc-windows-msvc",
    "macOS 14 arm64": "aarch64-apple-darwin",
    "Linux x64": "x86_64-manylinux_2_28",
}
OTHERS = {
    "Linux arm64": "aarch64-manylinux_2_28",
    "macOS Intel": "x86_64-apple-darwin",
    "Windows arm64": "aarch64-pc-windows-msvc",
    "Alpine x64": "x86_64-unknown-linux-musl",
}


def missing_wheel(platform: str, python: str, extras: tuple[str, ...] = ()) -> str | None:
    """The first package that uv finds no wheel for, or None if all resolve."""
    command = [sys.executable, "-m", "uv", "pip", "compile", str(PYPROJECT), "--quiet", "--only-binary", ":all:"]
    command += ["--python-platform", platform, "--python-version", python]
    command += [f"--extra={extra}" for extra in extras]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    result = subprocess.run(command, capture_output=True, text=True, env=environment)
    if result.returncode == 0:
        return None
    explanation = " ".join(result.stderr.split())
    package = re.search(r"Because (?:only |all versions of |there is no version of )?([\w.-]+)", explanation)
    if "No solution found" not in explanation or package is None:
        sys.exit(f"uv failed: {result.stderr}")
    return package[1]


def missing_for_extras(platform: str, python: str) -> list[str]:
    """The extras that do not resolve."""
    if missing_wheel(platform, python, EXTRAS) is None:
        return []
    return [extra for extra in EXTRAS if missing_wheel(platform, python, (extra,))] or ["extras together"]


def main() -> int:
    status = 0
    print(f"| platform | {' | '.join(PYTHONS)} |\n|---|{'---|' * len(PYTHONS)}")
    for name, platform in (SUPPORTED | OTHERS).items():
        cells = []
        for python in PYTHONS:
            if package := missing_wheel(platform, python):
                cells.append(f"no: {package}")
                status = 1 if name in SUPPORTED else status
            elif extras := missing_for_extras(platform, python):
                cells.append(f"all but {', '.join(extras)}")
            else:
                cells.append("all")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
