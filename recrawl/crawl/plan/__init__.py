"""Choosing what to visit in a run, and what it may spend."""
