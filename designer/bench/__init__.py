"""Plates, controls and placement, dosing, readings and quality checks."""
