"""Write the feedback, the marking page, and the files that a course platform imports."""
