"""Whatever a lab does in whatever order, every view of its campaign shows the values that it measured."""

import copy
import random

import numpy as np
import pandas as pd
import pytest

from compsieve.api.figures.learned import rounds_of
from compsieve.api.figures.subjects import library_and_screen, map_scene, measured_scene, whole_library
from compsieve.api.page import screens as page
from compsieve.store.model.objective import Goal

AS_MADE, ANNEALED = 25.0, 400.0
NAMING = {"id": ["id"], "position": ["x", "y"], "formula": ["formula"]}
"""The columns by which a lab's files may name a sample."""


class Lab:
    """A wafer or a list, and a plain record of its values. A spot is a sample's name and its temperature."""

    def __init__(self, workspace, folder, naming, seed):
        self.workspace, self.folder, self.naming, self.rng = workspace, folder, NAMING[naming], random.Random(seed)
        shares = [(ag, pd, 100 - ag - pd) for ag in range(5, 90, 10) for pd in range(10, 100 - ag, 10)]
        self.rng.shuffle(shares)
        every = pd.DataFrame(shares, columns=["Ag", "Pd", "Pt"], dtype=float)
        every["id"] = [f"S{number}" for number in every.index]
        every["x"], every["y"] = every.index % 6 * 4.0, every.index // 6 * 4.0
        every["formula"] = [f"Ag{ag}Pd{pd}Pt{pt}" for ag, pd, pt in shares]
        self.every = every.set_axis(pd.MultiIndex.from_frame(every[self.naming]).to_list())
        self.names, self.spare = list(self.every.index[:30]), list(self.every.index[30:])
        self.library, self.temperatures = "w", [AS_MADE]
        self.values, self.before, self.ever_measured, self.batches = {}, [], set(), []
        self.save()

    def save(self):
        columns = self.naming if self.naming == ["formula"] else [*self.naming, "Ag", "Pd", "Pt"]
        self.every.loc[self.names, columns].to_csv(self.folder / "w.csv", index=False)
        self.workspace.add(self.folder / "w.csv")

    def spots_of(self, table):
        names = zip(*(table[column] for column in self.naming), strict=True)
        return list(zip(names, table.get("anneal_C", [AS_MADE] * len(table)), strict=True))

    def table_of(self, spots):
        table = pd.DataFrame([name for name, _ in spots], columns=self.naming)
        return table.assign(anneal_C=[heat for _, heat in spots]) if ANNEALED in self.temperatures else table

    def report(self, table, how=None):
        spots = self.spots_of(table)
        shares = self.every.loc[[name for name, _ in spots]]
        found = (5 + shares.Ag / 20 - (shares.Pd / 40 - 1) ** 2).to_numpy() + [self.rng.gauss(0, 0.05) for _ in spots]
        table.assign(R=found.round(5)).to_csv(self.folder / "values.csv", index=False)
        self.workspace.add(self.library, measurements=self.folder / "values.csv", remeasured=how)
        self.before.append(copy.deepcopy(self.values))
        for spot, value in zip(spots, found.round(5), strict=True):
            self.values[spot] = [*(self.values[spot] if how == "repeat" else []), value]
            self.ever_measured.add(spot[0])

    def choose(self, **options):
        if len(self.values) < 3:
            batch = self.workspace.screen(self.library, budget=4, **options)
        else:
            batch = self.workspace.suggest(self.library, metric="R", goal="max", batch=3, **options)
            assert f"is {max(self.means().values()):.4g} (row" in batch.reading or batch.fit.wild
            assert not self.values.keys() & self.spots_of(batch.to_frame())
        self.library = batch.library
        self.batches.append(batch)

    def choose_within_bounds(self):
        self.choose(bounds={"Ag": (0, 60)})

    def measure_batch(self):
        if self.batches:
            table = self.batches[-1].to_frame()
            is_due = [spot not in self.values and spot[0] in self.names for spot in self.spots_of(table)]
            if any(is_due):
                self.report(table[is_due])

    def measure_others(self):
        left = [(name, heat) for name in self.names for heat in self.temperatures if (name, heat) not in self.values]
        self.report(self.table_of(self.rng.sample(left, 2)))

    def measure_again(self):
        if single := [spot for spot, values in self.values.items() if len(values) == 1]:
            self.report(self.table_of([self.rng.choice(single)]), self.rng.choice(["replace", "repeat"]))

    def undo(self):
        if self.before:
            self.workspace.undo(self.library)
            self.values = self.before.pop()

    def sort_file(self):
        self.rng.shuffle(self.names)
        self.save()

    def add_sample(self):
        if self.spare:
            self.names.insert(0, self.spare.pop())
            self.save()

    def remove_sample(self):
        self.names.remove(self.rng.choice([name for name in self.names if name not in self.ever_measured]))
        self.save()

    def correct_composition(self):
        self.every.loc[[self.rng.choice(self.names)], ["Ag", "Pd"]] += [0.5, -0.5]
        self.save()

    def anneal(self):
        if len(self.values) >= 3 and ANNEALED not in self.temperatures:
            self.temperatures, self.before, self.batches = [AS_MADE, ANNEALED], [], []
            self.choose(measured_at={"anneal_C": AS_MADE}, process={"anneal_C": [ANNEALED]})

    def means(self, spots=None):
        return {spot: np.mean(values) for spot, values in self.values.items() if spots is None or spot in spots}

    def check(self, table, shown):
        spots = self.spots_of(table)
        found = {spot: value for spot, value in zip(spots, shown, strict=True) if np.isfinite(value)}
        assert found == pytest.approx(self.means(spots))

    def check_every_view(self):
        for step in (page.choose, page.go_on):
            step(self.workspace, self.library, None)
        page.measure(self.workspace, self.library, None, None)
        assert self.workspace.project.open(self.library).size == len(self.names) * len(self.temperatures)
        if not self.values:
            return
        for batch in self.batches:
            table = self.workspace.recorded(batch.id).to_frame()
            assert self.spots_of(table) == self.spots_of(batch.to_frame())
            self.check(table, table.get("R", [np.nan] * len(table)))
        for name in (self.library, *(batch.id for batch in self.batches[-2:])):
            stored, screen = library_and_screen(self.workspace, name)
            scene_for = map_scene if len(self.values) >= 3 else measured_scene
            scene = scene_for(self.workspace, stored, screen, "R", Goal.MAX)
            table = pd.DataFrame({header: cells.to_pylist() for header, cells in scene.samples.columns.items()})
            self.check(table, [np.nan] * len(table) if scene.measured is None else scene.measured)

        stored, screen = library_and_screen(self.workspace, self.library)
        scene = whole_library(self.workspace, measured_scene(self.workspace, stored, screen, "R", Goal.MAX), stored)
        if not scene.wild:
            assert rounds_of(scene)[-1].best_so_far == pytest.approx(max(self.means().values()))


STEPS = [
    *[Lab.choose, Lab.measure_batch] * 2,
    *(Lab.choose_within_bounds, Lab.measure_others, Lab.measure_again, Lab.undo, Lab.anneal),
    *(Lab.sort_file, Lab.add_sample, Lab.remove_sample, Lab.correct_composition),
]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("naming", NAMING)
def test_every_view_shows_what_was_measured(workspace, tmp_path, naming, seed):
    lab = Lab(workspace, tmp_path, naming, f"{naming} {seed}")
    for step in lab.rng.choices(STEPS, k=20):
        print(step.__name__)
        step(lab)
        lab.check_every_view()
