"""From a project's units to their findings: refresh, lower, summarise, link and judge."""
