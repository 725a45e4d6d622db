"""The book as a student's own notebooks: `make lab` and `make student-edition`.

builder writes the notebooks. notebook_directory copies them without overwriting a student's work,
and student_edition packs them into a zip.
"""
