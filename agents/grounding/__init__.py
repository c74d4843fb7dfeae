"""Checks a model's answer against what the model was given. No model is called for this.

check.py          Evidence, and what in an answer it does not back
stream.py         the part of an unfinished answer that has passed the check
citations.py      takes marks such as [1] out of an answer, and works out which passages it used
claims.py         sentences that say that something has been done
deeds.py          what a run and its conversation have really done
known_figures.py  whether a figure stands in what the model was given
figures.py        finds numbers, with their units
references.py     links and codes
sentences.py      splits text into sentences
"""
