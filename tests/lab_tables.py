"""Small tables typed into tests."""

from compsieve.store.joining.join import join_measurements
from compsieve.store.reading import ReadOptions, Upload, read_library


def upload(text, file="lab.csv"):
    return Upload(file, text.encode() if isinstance(text, str) else text)


def read(text, **options):
    return read_library(upload(text), "lab", ReadOptions(**options))


def join(library, text, file="lab.csv", **options):
    return join_measurements(library, upload(text, file), ReadOptions(**options))


def shares(library):
    """Each sample's composition, rounded for comparison."""
    return [
        {element: round(share, 4) for element, share in zip(library.elements, row, strict=True) if share}
        for row in library.fractions.tolist()
    ]


def cells(library, column):
    return library.columns[column].to_pylist()
