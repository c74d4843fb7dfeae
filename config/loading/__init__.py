"""Turns a YAML file into validated settings.

loader.py      reads the file, and remembers each value's line for error messages
references.py  finds the Python objects that the file names as `module::name`
"""
