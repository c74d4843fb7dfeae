"""Tells a support lead how the week went.

weekly.py   posts the report to staff each week
writing.py  the report as text, and as CSV
figures.py  counts conversations and hand-overs
gaps.py     the questions that got no good answer, grouped by meaning
"""
