"""One run, from what is due to the commit. docs/architecture.md follows a result through it."""
