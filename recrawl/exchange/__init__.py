"""Other programs' files: reading them into a schedule, and writing the history as them."""
