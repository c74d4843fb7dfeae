"""Reads documents into passages.

pipeline.py        brings the passages in SQL up to date with all sources
report.py          what an ingest did, and what it left out or doubts
recutting.py       keeps retractions in force when a document is cut anew
sources/           where documents come from. Add a new source here.
attached.py        reads a file that a customer has attached
chunking.py        cuts a document into passages
outline.py         divides Markdown into sections, by its headings
formats/           turns each file format into Markdown. Add a new format here.
document.py        a document once it has been read
static_sites/      a folder as its site generator would publish it
markup.py          writes Markdown: tables, tabs, superscripts and escapes
parser_process.py  runs the readers in a child process, with limits on time and memory
"""
