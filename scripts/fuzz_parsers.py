"""Feed the reader random formulas, headers and damaged tables, and print each distinct failure.

    python scripts/fuzz_parsers.py --seconds 60 --seed 1

A failure is any exception other than a message for the user, a warning from a library, fractions that do not sum
to one, or a formula that reads differently alone and in a column. The exit status is 1 if there was one.
"""

import argparse
import contextlib
import random
import sys
import time
import traceback
import warnings

import numpy as np

from compsieve.store.errors import InputError
from compsieve.store.joining.join import join_measurements
from compsieve.store.reading import ReadOptions, Upload, parse_formula, read_library

FORMULA_PARTS = [*"()[]{}·.,-+*:=%_ 0123456789₀₅eExδ²٣", "Ag", "Pd", "O", "H2O", "Na", "N", "Co", "0.5", "50", "1e99"]
HEADER_PARTS = [*"()[]%_-./# xyIVKLwpß²İ", "Ag", "ag", "Pd", "at", "wt", "No", "Layer 1", "id", "mm", "row", "formula"]
CELL_PARTS = [*',;\t\n\r" -.#%eé\0', "", "0", "1,234", "1e308", "inf", "NaN", "n.d.", "Total", "Ag", "mV", "\ufeff"]
TABLES = [
    "id,x,y,Ag,Pd,V,j\na,0,0,25.5,74.5,1,2\nb,1,0,50,50,2,\nc,0,1,10,90,3,4\n",
    "Title\n\nrow;Ag wt%;Pd wt%;j\n;;;mV\n1;0,5;0,5;2\n2;0,2;0,8;1,5\n",
    "formula\tj\nAgPd\t1\nAg(Pd)3\t2\n",
    "x y Ag Pd\n0 0 1 2\n1000 0 2 1\n",
]
OPTIONS = [
    *[ReadOptions()] * 4,
    ReadOptions(elements=("Ag", "Pd"), join="order"),
    ReadOptions(join="source-order", remeasured="replace"),
    ReadOptions(exclude=("Ag",), join="id"),
    ReadOptions(decimal=",", join="j"),
    ReadOptions(formula_column="j", join="composition"),
    ReadOptions(weight_percent=True, tolerance=0.5, join="position"),
]


def jumble(rng: random.Random, parts: list[str], most: int) -> str:
    return "".join(rng.choices(parts, k=rng.randint(1, most)))


def formula_case(rng: random.Random) -> str:
    return rng.choice(["", "Ag", "(Ag", "Pd0.5"]) + jumble(rng, FORMULA_PARTS, 7)


def header_case(rng: random.Random) -> str:
    headers = [rng.choice(["Ag", "Pd", jumble(rng, HEADER_PARTS, 4), jumble(rng, HEADER_PARTS, 2)]) for _ in range(4)]
    return ",".join(headers) + "\n25,75,1,0\n40,30,30,0\n"


def table_case(rng: random.Random) -> str:
    text = rng.choice(TABLES)
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(text) + 1)
        text = text[:start] + rng.choice(CELL_PARTS) + text[start + rng.choice([0, 0, 1, 3, 20]) :]
    return text


def check_formula(text: str, _: ReadOptions) -> None:
    alone = parse_formula(text)
    assert abs(sum(alone.values()) - 1) < 1e-9
    library = read_library(Upload("fuzz", f'formula\tj\nAgPd\t1.5\n"{text}"\t2\n'.encode()), "fuzz").library
    assert np.allclose(library.fractions[1], [alone.get(element, 0) for element in library.elements])


def check_table(text: str, options: ReadOptions) -> None:
    upload = Upload("fuzz", text.encode())
    with contextlib.suppress(InputError):
        joined = join_measurements(read_library(Upload("known", TABLES[0].encode()), "known").library, upload, options)
        assert joined.library.digest
    library = read_library(upload, "fuzz", options).library
    assert np.allclose(library.fractions.sum(axis=1), 1)
    assert all(len(column) == len(library) for column in library.columns.values())
    assert library.digest


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=60, help="processor time to spend")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("error")
    rng = random.Random(arguments.seed)
    targets = [*[(formula_case, check_formula)] * 8, (header_case, check_table), (table_case, check_table)]
    cases, failures = 0, set()
    while time.process_time() < arguments.seconds:
        make, check = rng.choice(targets)
        text, options = make(rng), rng.choice(OPTIONS)
        cases += 1
        try:
            check(text, options)
        except InputError:
            pass
        except Exception as error:
            frame = [each for each in traceback.extract_tb(error.__traceback__) if "-packages" not in each.filename][-1]
            if (place := f"{frame.name}:{frame.lineno}") not in failures:
                failures.add(place)
                print(f"{place}: {error!r}\n    {text!r} with --join {options.join}")
    print(f"{cases:,} cases, {len(failures)} distinct failures")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
