"""What has changed, as everything that shows it reads it: events, search, watch rules, muting."""
