"""Editing a schedule file on behalf of a browser. It needs `recrawl[web]`.

`file` reads and writes the file, `draft` holds the edits that can be made, `permitted` says what
they may set, and `source` carries them out on the text.
"""
