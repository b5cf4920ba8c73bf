"""Simulated measurement tables, and whole campaigns rehearsed against a known truth."""
