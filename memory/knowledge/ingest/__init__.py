"""Reads documents into passages.

pipeline.py        brings the passages in SQL up to date with all sources
source.py          the DocumentSource seam
sources.py         which source reads which kind of address. Add a new one here.
folder_source.py   the files in a folder
site_source.py     the pages in a sitemap
attached.py        reads a file that a customer has attached
parsers.py         turns each file format into Markdown. Add a new format here.
chunking.py        cuts a document into passages along its headings
parser_process.py  runs the parsers in a child process, with limits on time and memory
"""
