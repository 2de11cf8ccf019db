"""Frozen values that pass between the stages. Times are seconds since the Unix epoch."""
