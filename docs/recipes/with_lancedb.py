"""Use a running `compsieve serve` as LanceDB's embedding function."""

import os

import lancedb
from lancedb.embeddings import get_registry
from lancedb.pydantic import LanceModel, Vector

get_registry().set_var("token", os.environ["COMPSIEVE_TOKEN"])
openai = get_registry().get("openai")
served = openai.create(name="w2v", dim=200, base_url="http://localhost:8000/v1", api_key="$var:token")


class Alloy(LanceModel):
    formula: str = served.SourceField()
    vector: Vector(200) = served.VectorField()


table = lancedb.connect("alloys").create_table("alloys", schema=Alloy)
table.add([{"formula": "Ag20Pd80"}, {"formula": "Ag80Pd20"}, {"formula": "Fe50Ni50"}])
assert table.search("Ag 0.7 Pd 0.3").limit(1).to_list()[0]["formula"] == "Ag80Pd20"
