#!/usr/bin/env python3
"""Build the bundled table of the elements' physical properties from the mendeleev package.

Run it in an environment of its own, since compsieve does not otherwise need that package:

    pip install mendeleev==1.4.0 && python scripts/build_element_table.py
"""

import re
from pathlib import Path

import pandas as pd
from mendeleev.fetch import fetch_table

TABLE = Path(__file__).resolve().parents[1] / "indexer/bundled/element_properties.csv"
LAST_ELEMENT = 103  # lawrencium; hardly anything has been measured beyond it
CAPACITY = {"s": 2, "p": 6, "d": 10, "f": 14}
RENAMED = {
    "period": "period",
    "mendeleev_number": "mendeleev_number",
    "glawe_number": "pettifor_number_modified",
    "en_pauling": "electronegativity",
    "electron_affinity": "electron_affinity_eV",
    "covalent_radius_cordero": "covalent_radius_pm",
    "dipole_polarizability": "polarizability_bohr3",
    "density": "density_g_cm3",
    "heat_of_formation": "atomisation_enthalpy_kJ_mol",
    "thermal_conductivity": "thermal_conductivity_W_mK",
}


def valence(configuration: str) -> dict[str, int]:
    """The electrons outside the noble gas core, and the places left in the subshells that they have begun."""
    electrons = dict.fromkeys(CAPACITY, 0)
    for subshell, count in re.findall(r"\d([spdf])(\d*)", configuration):
        electrons[subshell] += int(count or 1)
    unfilled = {subshell: CAPACITY[subshell] - count if count else 0 for subshell, count in electrons.items()}
    return {
        **{f"{subshell}_electrons": count for subshell, count in electrons.items()},
        "p_unfilled": unfilled["p"],
        "d_unfilled": unfilled["d"],
        "unfilled": sum(unfilled.values()),
    }


def build() -> pd.DataFrame:
    """A row for each element. A property that nobody has measured is left empty."""
    elements = fetch_table("elements").set_index("atomic_number").sort_index().loc[:LAST_ELEMENT]
    table = elements[list(RENAMED)].rename(columns=RENAMED)
    table.insert(0, "element", elements["symbol"])
    table.insert(1, "atomic_number", elements.index)
    table.insert(2, "group", elements["group_id"].fillna(3))  # the f block stands in group 3

    ionisation = fetch_table("ionizationenergies").query("ion_charge == 0").set_index("atomic_number")
    table["ionisation_energy_eV"] = ionisation["ionization_energy"]
    table["melting_point_K"] = fetch_table("phasetransitions").groupby("atomic_number")["melting_point"].max()
    states = fetch_table("oxidationstates").query("category == 'main'").groupby("atomic_number")["oxidation_state"]
    table["lowest_oxidation_state"] = states.min()
    table["highest_oxidation_state"] = states.max()
    return table.join(pd.DataFrame(map(valence, elements["electronic_configuration"]), index=elements.index))


if __name__ == "__main__":
    build().to_csv(TABLE, index=False, float_format="%.5g", lineterminator="\n")
