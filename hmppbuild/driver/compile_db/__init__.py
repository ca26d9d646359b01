"""Which units a report is about: from the build system, the launcher or the user."""
