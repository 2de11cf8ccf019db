"""Deciding what a result means. These modules read and yield effects, and change nothing."""
