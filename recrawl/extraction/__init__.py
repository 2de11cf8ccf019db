"""The content of a body: its headline, its story or listing, and what it declares. Pure."""
