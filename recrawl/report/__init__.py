"""What the history says, for people."""
