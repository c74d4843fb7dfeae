"""Documents: reading, indexing and searching them. The vector store can always be rebuilt from SQL.

index.py                Index: a bot's documents as one object, kept current and searchable
external_index.py       searches an index that the user already has
saved_answer_search.py  finds saved answers, and puts them before the documents
retractions.py          withholds the passages of a retracted answer
same_question.py        tells whether a question is the one that a saved answer is for
search/                 question → ranked passages
stores/                 vector stores
chroma_files.py         clears the pieces of memory that Chroma writes into its folder
ingest/                 source → documents → passages
passages.py             documents, passages and their vectors in SQL
postgres_fts.py         keyword search in PostgreSQL
bm25.py                 keyword search in memory
terms.py                the keywords of a text, in its language
embedder.py             the Embedder seam, and the embedders
"""
