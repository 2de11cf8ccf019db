"""What changed since the last time: gathered once, then written in any of five formats."""
