"""Rerun both papers' studies on a folder of libraries, and print their tables. docs/benchmarks.md has the main ones.

    python scripts/rerun_papers.py DATA/libraries

The folder holds the files named below; those that it lacks are left out. Each --encoder runs in both modes. The
studies are recorded in a workspace that is thrown away, unless --workspace names one to keep.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from compsieve.api import Workspace
from compsieve.api.inputs.objective import choose_objective
from compsieve.query.evaluation.chance import chance
from compsieve.store.model.objective import Goal

STAND_INS = ["sentence-transformers/all-MiniLM-L6-v2", "google-bert/bert-base-uncased"]
SEEDS = 100

# Paper 1, Tables 1 and 2: (selected, error in %) for each of its five methods.
METHODS = ["W2V, elements", "MatSciBERT, elements", "Qwen, elements", "MatSciBERT, prompt", "Qwen, prompt"]
PAPER_1 = {
    "Ag-Au-Pd-Pt-Rh": [(9, 3.8), (154, 0.0), (93, 0.0), (37, 1.3), (55, 4.8)],
    "Ag-Au-Pd-Pt-Ru": [(20, 2.8), (88, 0.1), (109, 2.8), (41, 2.4), (74, 0.4)],
    "Ag-Pd-Pt": [(15, 23.4), (45, 15.7), (71, 11.1), (46, 0.0), (61, 13.9)],
    "Ag-Pd-Pt-Ru": [(13, 0.0), (49, 0.0), (86, 1.0), (50, 4.7), (81, 0.0)],
    "Ag-Pd-Ru": [(14, 0.0), (50, 0.0), (63, 2.9), (60, 0.0), (65, 0.0)],
    "Ni-Pd-Pt-Ru": [(391, 0.0), (465, 80.9), (846, 0.0), (105, 9.3), (123, 0.1)],
}
# Paper 2, Tables A1, A3, A5 and A7: (selected, error in %) for each library. Table A9: the random pairs' figures.
RESISTANCE = "Ir-Pd-Pt-Rh-Ru"
PAPER_2 = {
    "current density": {
        "systems": list(PAPER_1)[:5],
        "pairs": {
            "conductivity + dielectric": [(9, 3.80), (20, 2.84), (15, 23.40), (13, 0.0), (14, 0.0)],
            "cyclability + rhombic": [(24, 0.0), (14, 2.84), (14, 16.41), (31, 0.0), (33, 0.0)],
        },
        "random": (22.10, 8.54, 5.44, 3.30, 0.09, 19.18),
    },
    "resistance": {
        "systems": [RESISTANCE],
        "pairs": {"conductivity + dielectric": [(30, 1.67)], "capacity + intermetallic": [(94, 0.0)]},
        "random": (15.28, 10.71, 2.57, 4.60, 0.0, 20.24),
    },
}
FILES = {system: f"{system.replace('-', '_')}_material_system.csv" for system in PAPER_1}
FILES[RESISTANCE] = f"{RESISTANCE}_resistance_pyiron.csv"
# Paper 2's best resistance, 1.49, is the file's largest value, although its caption says lowest.
TARGETS = dict.fromkeys(PAPER_1, (None, None)) | {RESISTANCE: ("Resistance", "max")}


def markdown(title, headers, rows):
    lines = [headers, ["---"] * len(headers), *rows]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def published(workspace, system, selected, error):
    """A published result as (selected, retained %, error %, chance %), with chance from our copy of the data."""
    library = workspace.project.open(system).data
    metric, goal = TARGETS[system]
    objective = choose_objective(library, metric, goal and Goal(goal))
    values = library.values(objective.metric)
    return (
        selected,
        100 * selected / len(values),
        error,
        100 * chance(values, selected, objective.goal) / objective.goal.merit(values).max(),
    )


def ours(rows):
    return rows[["selected", "retained_pct", "error_pct", "chance_error_pct"]].to_numpy()


def paper_1(workspace, systems, encoders):
    study = workspace.study(systems, models=["w2v", *encoders], modes=["elements", "prompt"])
    results = {
        f"Paper: {method}": [published(workspace, system, *PAPER_1[system][index]) for system in systems]
        for index, method in enumerate(METHODS)
    }
    narrowing = {}
    for (model, mode), rows in study.to_frame().groupby(["model", "mode"], sort=False):
        name = f"Ours: {model.rpartition('/')[2]}, {mode}"
        results[name], narrowing[name] = ours(rows), f"{rows['iqr_narrowing_pct'].mean():.0f}"
    means = [
        [name, *(f"{mean:.1f}" for mean in np.mean(rows, axis=0)[1:]), narrowing.get(name, "")]
        for name, rows in results.items()
    ]
    each = [
        [name, *(f"{count:.0f}: {error:.1f} ({expected:.1f})" for count, _, error, expected in rows)]
        for name, rows in results.items()
    ]
    headers = ["Method", "Retained (%)", "Error (%)", "Chance (%)", "IQR narrowing (%)"]
    yield markdown(f"Paper 1: means over {len(systems)} libraries", headers, means)
    yield markdown("Paper 1: samples selected, error and (chance) in %", ["Method", *systems], each)


def paper_2(workspace, phrase, systems, encoder):
    paper, lines = PAPER_2[phrase], []
    for pair, results in paper["pairs"].items():
        known = dict(zip(paper["systems"], results, strict=True))
        _, kept, errors, chances = np.transpose([published(workspace, system, *known[system]) for system in systems])
        figures = kept.mean(), kept.std(), errors.mean(), errors.std(), errors.min(), errors.max()
        lines.append(["Paper: W2V", pair, *spreads(*figures), f"{chances.mean():.1f}"])
    lines.append(["Paper: W2V", f"{SEEDS} random pairs", *spreads(*paper["random"]), ""])
    pairs = [pair.split(" + ") for pair in paper["pairs"]]
    targets = {system: TARGETS[system] for system in systems}
    study = workspace.study(targets, models=["w2v", *encoder], pairs=pairs, for_metrics=phrase, random=SEEDS)
    for row in study.to_frame(summary=True).itertuples():
        figures = (
            row.retained_pct,
            row.retained_sd,
            row.error_pct,
            row.error_sd,
            row.best_error_pct,
            row.worst_error_pct,
        )
        pair = {"random": f"{SEEDS} random pairs", "literature": f"**{row.descriptors}**"}.get(
            row.origin, row.descriptors
        )
        lines.append([f"Ours: {row.model.rpartition('/')[2]}", pair, *spreads(*figures), f"{row.chance_error_pct:.1f}"])
    headers = ["Model", "Descriptors", "Retained (%)", "Error (%)", "Best to worst (%)", "Chance (%)"]
    return markdown(f"Paper 2: {phrase}, {len(systems)} librar{'ies' if len(systems) > 1 else 'y'}", headers, lines)


def spreads(kept, kept_sd, error, error_sd, best, worst):
    return f"{kept:.1f} ± {kept_sd:.1f}", f"{error:.1f} ± {error_sd:.1f}", f"{best:.1f} to {worst:.1f}"


def tables(workspace, folder, encoders):
    present = [system for system, file in FILES.items() if (folder / file).is_file()]
    if not present:
        raise SystemExit(f"{folder} holds none of {', '.join(FILES.values())}")
    for system in present:
        workspace.add(folder / FILES[system], name=system)
    if systems := [system for system in PAPER_1 if system in present]:
        yield from paper_1(workspace, systems, encoders)
    for phrase, paper in PAPER_2.items():
        if systems := [system for system in paper["systems"] if system in present]:
            yield paper_2(workspace, phrase, systems, encoders[:1])
    models = (workspace.catalogue.resolve(name) for name in ["w2v", *encoders])
    yield f"Fingerprints: {', '.join(f'`{model.name}` {model.fingerprint}' for model in models)}.\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--encoder", nargs="*", default=STAND_INS, help="the papers' own are: matscibert qwen")
    parser.add_argument("--workspace", type=Path, help="keep the studies here, for SQL, figures and the report")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print("\n".join(tables(Workspace(given.workspace or scratch), given.folder, given.encoder)))


if __name__ == "__main__":
    main()
