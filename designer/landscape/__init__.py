"""Fit, predict, evaluate and explain a landscape."""
