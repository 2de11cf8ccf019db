"""Schedule files and command-line flags, turned into validated settings."""
