"""Work across all tables.

erasure.py          deletes or blanks the rows of a person, a message, or all that is old
ledger.py           the erasures and blocks that must outlive a restore
copies.py           the other SQLite files in the data folder, which an erasure also covers
since_backup.py     reads what has happened since a backup, and writes it into the restored data
postgres_import.py  fills PostgreSQL from a SQLite file
"""
