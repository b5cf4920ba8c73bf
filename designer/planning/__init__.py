"""Goals, constraints, and choosing the communities to test."""
