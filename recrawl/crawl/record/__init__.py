"""Deciding what a result means, and applying that to the store."""
