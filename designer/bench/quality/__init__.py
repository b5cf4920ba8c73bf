"""What looks wrong among a campaign's wells; `checks.check_quality` runs every check."""
