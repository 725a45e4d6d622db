"""Identify the student and the assignment of each file in an export."""
