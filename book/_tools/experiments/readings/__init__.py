"""Compute the grid of readings that the chapter "One paper, many readings" shows."""
