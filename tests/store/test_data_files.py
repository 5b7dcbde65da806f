import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from compsieve.store.workspace.data_files import as_parquet


def test_an_element_that_few_formulas_have_takes_little_room():
    fractions = np.zeros(100_000)
    fractions[::50] = np.random.default_rng(0).random(2000)
    data, facts = as_parquet("key", pa.table({"Pm": fractions}))
    assert facts["bytes"] < fractions.nbytes / 5
    assert np.array_equal(pq.read_table(io.BytesIO(data))["Pm"], fractions)
