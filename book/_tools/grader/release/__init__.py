"""Derive the students' notebooks from the MyST sources."""
