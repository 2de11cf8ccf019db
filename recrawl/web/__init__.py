"""`recrawl serve`: pages, a JSON API and feeds over `changes/`. docs/web.md describes them.

`gate` admits a request, `calls` hands it to a screen, and `room` is what the screens show.
"""
