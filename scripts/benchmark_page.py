"""Time the page's screens for a wafer of 100,000 samples, from the request to the drawn map, in headless Chromium.

python scripts/benchmark_page.py
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from compsieve.api import Workspace

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browser import chromium
from served import served

SAMPLES = 100_000
# Each with the part that is drawn last. The first visit also loads the scripts, so it is made twice.
SCREENS = [("choose", "#map"), ("choose", "#map"), ("measure", "#map"), ("go-on", "#map"), ("go-on", "#outlook")]


def wafer() -> pd.DataFrame:
    """Four elements, each deposited from one side."""
    spots = np.mgrid[-180:181, -180:181].reshape(2, -1).T / 4
    nearest_the_centre = np.argsort(np.hypot(*spots.T))[:SAMPLES]
    x, y = spots[np.sort(nearest_the_centre)].T
    amounts = np.exp(np.array([x, y, -x, -y]) / 35)
    elements = dict(zip(["Ni", "Fe", "Co", "Mn"], amounts / amounts.sum(axis=0), strict=True))
    return pd.DataFrame({"x (mm)": x, "y (mm)": y, **elements})


def main(folder: Path) -> None:
    workspace = Workspace(folder / "workspace", folder / "cache")
    first = workspace.screen(wafer(), name="wafer", budget=12).to_frame()
    workspace.add("wafer", measurements=pd.DataFrame({"row": first["row"], "R": 1 + (first["Ni"] - 0.4) ** 2}))
    workspace.suggest("wafer", metric="R", goal="min", batch=6)

    with served(Workspace(folder / "workspace", folder / "cache")) as client, chromium(folder) as page:
        page.driver.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
        page.driver.get(str(client.base_url))
        print("screen   until drawn   seconds   server's CPU   CPU of the browser's main thread")
        for step, part in SCREENS:
            start, server_start = time.perf_counter(), time.process_time()
            page.driver.get(str(client.base_url.join(f"/page/{step}?library=wafer")))
            page.find(f"{part}[data-drawn]")
            seconds, server = time.perf_counter() - start, time.process_time() - server_start
            metrics = page.driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
            browser = next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")
            print(f"{step:8} {part:11} {seconds:9.2f} {server:14.2f} {browser:10.2f}")
            page.settle()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
