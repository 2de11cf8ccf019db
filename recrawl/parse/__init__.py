"""Bytes to text, trees, words, dates and robots rules. Pure."""
