"""Merge automatic points, manual marks and earlier exports into grades.csv."""
