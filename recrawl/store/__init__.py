"""The DuckDB history and the working state beside it."""
