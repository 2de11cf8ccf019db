"""Running schedules until told to stop."""
