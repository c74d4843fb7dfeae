"""A folder as its site generator would publish it: Docusaurus, MkDocs, Mintlify, GitBook or VitePress.

projects.py      finds the generator's config, and which files it leaves unpublished
site.py          each page's address, and where its links lead
anchors.py       each heading's id in the published page
partials.py      the files that a page includes
front_matter.py  the settings at the top of a page
"""
