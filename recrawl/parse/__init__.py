"""Bytes to text, content, links and robots rules. Pure."""
