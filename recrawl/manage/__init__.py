"""The work behind the web interface's screens for sites and rules: see docs/web-settings.md."""
