"""Users' files in, safe files out: the one place where bytes become data."""
