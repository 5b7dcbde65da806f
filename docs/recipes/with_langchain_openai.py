"""Use a running `compsieve serve` as LangChain's embeddings. It takes texts, so LangChain must not send token ids."""

import os

from langchain_core.vectorstores import InMemoryVectorStore
from langchain_openai import OpenAIEmbeddings

embeddings = OpenAIEmbeddings(
    model="w2v",
    base_url="http://localhost:8000/v1",
    api_key=os.environ["COMPSIEVE_TOKEN"],
    check_embedding_ctx_length=False,
)
store = InMemoryVectorStore.from_texts(["Ag20Pd80", "Ag80Pd20", "Fe50Ni50"], embeddings)
assert store.similarity_search("Ag 0.7 Pd 0.3", k=1)[0].page_content == "Ag80Pd20"
