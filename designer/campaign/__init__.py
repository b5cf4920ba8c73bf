"""A campaign's settings and its folder; the only writer of campaign state."""
