"""Replaying change traces against revisit policies."""
