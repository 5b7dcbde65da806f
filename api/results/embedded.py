"""A source's vectors in each format. They are computed block by block as they are written, and never all held."""

import codecs
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import BinaryIO

import numpy as np
import orjson
import pyarrow as pa

from compsieve.indexer.features import Featuriser
from compsieve.store.errors import LimitError
from compsieve.store.model.composition import Ints, Vectors
from compsieve.store.model.mixtures import ELEMENTS, Mixtures

from .spreadsheets import inert
from .tables import distinct_names

MAX_HELD = 2**31  # numbers in one array, which then takes 8 GB

_SHOWN_ROWS, _SHOWN_FEATURES = 10, 4


@dataclass(frozen=True, eq=False)
class Embedded:
    mixtures: Mixtures
    featuriser: Featuriser
    positions: Ints
    """Of the rows that are given out."""
    fingerprints: Mapping[str, str]
    """By the model's name."""
    notes: Sequence[str]
    """The warnings of reading, and why rows have no vector."""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.positions), len(self.featuriser.names)

    @property
    def summary(self) -> str:
        return f"{self.shape[0]:,} × {self.shape[1]:,} numbers from {', '.join(self.fingerprints)}."

    def blocks(self) -> Iterator[tuple[Ints, Vectors]]:
        return self.featuriser.blocks(self.mixtures, self.positions)

    def to_numpy(self) -> Vectors:
        if self.shape[0] * self.shape[1] > MAX_HELD:
            raise LimitError(f"{self.summary} They are too many to hold: `compsieve embed` writes them to a file")
        is_whole = len(self.positions) == len(self.mixtures)
        return self.featuriser.vectors(self.mixtures if is_whole else self.mixtures.take(self.positions))

    def preview(self) -> pa.Table:
        """The first rows and features."""
        positions, vectors = next(self.featuriser.blocks(self.mixtures, self.positions[:_SHOWN_ROWS]))
        return self._wide(positions, vectors[:, :_SHOWN_FEATURES])

    @property
    def schema(self) -> pa.Schema:
        """`row`, the source's id and formula or a grid's fractions, and `vector`. The metadata names the features."""
        empty = self._tall(self.positions[:0], np.empty((0, self.shape[1]), np.float32))
        return empty.schema.with_metadata({"compsieve": json.dumps(self._description())})

    def tables(self) -> Iterator[pa.Table]:
        return (self._tall(positions, vectors) for positions, vectors in self.blocks())

    def write_parquet(self, file: BinaryIO) -> None:
        from pyarrow import parquet

        with parquet.ParquetWriter(file, self.schema, use_dictionary=False, write_statistics=["row"]) as writer:
            for table in self.tables():
                writer.write_table(table)

    def npy_chunks(self) -> Iterator[bytes]:
        header = io.BytesIO()
        np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": self.shape})
        yield header.getvalue()
        for _, vectors in self.blocks():
            yield vectors.astype("<f4", copy=False).tobytes()

    def json_chunks(self) -> Iterator[bytes]:
        """{"models", "features", "notes", "rows": [{"row", "vector"}]}. NaN is null."""
        opening = orjson.dumps(self._description() | {"notes": self.notes}).removesuffix(b"}") + b',"rows":['
        for positions, vectors in self.blocks():
            rows = [{"row": row, "vector": one} for row, one in zip((positions + 1).tolist(), vectors, strict=True)]
            yield opening + orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
            opening = b","
        yield b"]}\n"

    def csv_chunks(self, for_excel: bool = False) -> Iterator[bytes]:
        """A column for each feature, and no text that a spreadsheet would run. See `csv_file` for the mark."""
        from pyarrow import csv

        if for_excel and not self._is_ascii():
            yield codecs.BOM_UTF8
        for number, (positions, vectors) in enumerate(self.blocks()):
            table = self._wide(positions, vectors)
            columns = [list(map(inert, one.to_pylist())) if one.type == pa.string() else one for one in table.columns]
            sink = io.BytesIO()
            safe = pa.table(columns, names=list(map(inert, table.column_names)))
            csv.write_csv(safe, sink, csv.WriteOptions(include_header=number == 0))
            yield sink.getvalue()

    def _description(self) -> dict[str, object]:
        return {"models": dict(self.fingerprints), "features": self.featuriser.names}

    def _labels(self, positions: Ints) -> list[tuple[str, pa.Array | pa.ChunkedArray]]:
        headers = filter(None, (self.mixtures.id_column, self.mixtures.formula_column))
        texts = [(header, self.mixtures.columns[header].take(positions).cast(pa.string())) for header in headers]
        return [("row", pa.array(positions + 1)), *texts, *self._grid_fractions(positions)]

    def _grid_fractions(self, positions: Ints) -> list[tuple[str, pa.Array]]:
        if not self.mixtures.is_grid:
            return []
        fractions = self.mixtures.fractions[positions].tocsc()
        return [(name, pa.array(fractions[:, ELEMENTS.index(name)].toarray())) for name in self._elements]

    @cached_property
    def _elements(self) -> list[str]:
        return self.mixtures.elements

    def _tall(self, positions: Ints, vectors: Vectors) -> pa.Table:
        headers, labels = zip(*self._labels(positions), strict=True)
        column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        return pa.table([*labels, column], names=[*distinct_names(["vector", *headers])[1:], "vector"])

    def _wide(self, positions: Ints, vectors: Vectors) -> pa.Table:
        headers, labels = zip(*self._labels(positions), strict=True)
        features = [pa.array(column, from_pandas=True) for column in np.ascontiguousarray(vectors.T)]
        return pa.table([*labels, *features], names=[*distinct_names(headers), *self.featuriser.names[: len(features)]])

    def _is_ascii(self) -> bool:
        import pyarrow.compute as pc

        headers, labels = zip(*self._labels(self.positions), strict=True)
        texts = [column for column in labels if column.type == pa.string()]
        cells = (pc.all(pc.string_is_ascii(column), min_count=0).as_py() for column in texts)
        return "".join([*headers, *self.featuriser.names]).isascii() and all(cells)
