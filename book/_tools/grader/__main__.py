"""The commands behind `make assignments` and `make grade`."""

import argparse
import math
import sys
from pathlib import Path

from . import GraderError
from .collect.roster import read_roster
from .execute.autograde import check_solution
from .execute.kernel import Limits
from .pipeline import grade_directory
from .release.assignment import SOURCE_DIRECTORY, load_assignments
from .release.notebooks import write_notebooks


def resolve_path(text: str) -> Path:
    return Path(text).expanduser().resolve()


def parse_positive_number(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")


def parse_arguments(arguments: list[str] | None) -> argparse.Namespace:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--sources", type=resolve_path, help="directory of MyST sources")
    common.add_argument("--time-limit", type=parse_positive_number, help="seconds for a cell")
    common.add_argument("--memory-limit", type=parse_positive_number, help="MB for a notebook")
    parser = argparse.ArgumentParser(prog="python -m book._tools.grader", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    release = commands.add_parser("release", parents=[common], help="write the students' notebooks")
    release.set_defaults(run_command=run_release)
    grade = commands.add_parser("grade", parents=[common], help="grade a directory of submissions")
    grade.set_defaults(run_command=run_grade)
    grade.add_argument("submissions", type=resolve_path)
    grade.add_argument("--grades", type=resolve_path, help="default: SUBMISSIONS-graded")
    grade.add_argument("--jobs", type=parse_positive_number, default=2, help="parallel notebooks")
    grade.add_argument("--roster", type=resolve_path, help="Canvas gradebook or Moodle worksheet")
    grade.add_argument("--column", help="the assignment's title or number in the Canvas gradebook")
    grade.add_argument("--group-work", action="store_true", help="a Canvas group assignment")
    grade.add_argument("--no-sandbox", action="store_true", help="run notebooks with your rights")
    return parser.parse_args(arguments)


def get_limit_options(options: argparse.Namespace) -> dict[str, float]:
    limits = {"seconds": options.time_limit, "megabytes": options.memory_limit}
    return {name: value for name, value in limits.items() if value}


def run_release(options: argparse.Namespace) -> None:
    """Write the students' notebooks. Only the instructor's code runs, so there is no sandbox."""
    source_directory = options.sources or SOURCE_DIRECTORY
    limits = Limits(**get_limit_options(options), sandbox=None)
    assignments = load_assignments(source_directory)
    for assignment in assignments:
        print(f"Checking the solution to {assignment.name}", flush=True)
        check_solution(assignment, limits)
    write_notebooks(assignments, source_directory / "release")
    print(f"The students' notebooks are in {source_directory / 'release'}")


def run_grade(options: argparse.Namespace) -> None:
    source_options = {"sources": str(options.sources)} if options.sources else {}
    report = grade_directory(
        options.submissions,
        options.grades or Path(f"{options.submissions}-graded"),
        get_limit_options(options) | source_options,
        job_count=math.ceil(options.jobs),
        roster=options.roster and read_roster(options.roster, options.column, options.group_work),
        use_sandbox=not options.no_sandbox,
    )
    print(*report, sep="\n")


def main(arguments: list[str] | None = None) -> None:
    options = parse_arguments(arguments)
    try:
        options.run_command(options)
    except GraderError as error:
        sys.exit(f"{error}\nNothing was changed.")
    except OSError as error:
        sys.exit(f"{error}\nIf that file is open in another program, close it and try again.")
    except KeyboardInterrupt:
        sys.exit("Interrupted.")


if __name__ == "__main__":
    main()
