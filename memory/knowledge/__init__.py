"""Documents: reading, indexing and searching them. SQL holds the truth; the vector store can be rebuilt."""
