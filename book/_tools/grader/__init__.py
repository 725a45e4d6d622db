"""Release and grade the assignments. Each stage imports only from the stages before it.

release    from a MyST source to the student's notebook
collect    from a course platform's export to submissions
execute    from a submission to automatic points, in a sandbox
grade      from those points and the instructor's marks to grades.csv
export     from the grades to feedback and the files for the platform
"""


class GraderError(Exception):
    """An error that the instructor must correct. The message names the cause and the remedy."""
