"""Plates, controls and placement, dosing, and quality checks."""
