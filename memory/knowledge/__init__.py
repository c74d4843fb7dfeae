"""Documents: reading, indexing and searching them. The vector store can always be rebuilt from SQL.

index.py                Index: a bot's documents as one object, kept current and searchable
external_index.py       searches an index that the user already has
saved_answer_search.py  finds a saved answer, and puts it before the documents
search/                 question → ranked passages
stores/                 vector stores
ingest/                 source → documents → passages
passages.py             documents, passages and their vectors in SQL
postgres_fts.py         keyword search in PostgreSQL
bm25.py                 keyword search in memory
embedder.py             the Embedder seam, and the embedders
"""
