"""Observations → results."""
