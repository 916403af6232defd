"""Self-contained HTML pages in one look: no scripts, no network, and users' text stays text.

A page is a Jinja template that extends "page.html" and may import the macros of "parts.html".
`page.render` fills it in, and `charts` gives pieces to put in it.
"""
