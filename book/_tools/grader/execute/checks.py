"""Run the tests inside a student's kernel, apart from the student's own names.

The grader sends this file's text to the kernel, so it uses only the standard library.
A test runs in a namespace of its own. It reads the names that the assignment asks for from the
student, and whatever the instructor's cells define from the instructor.
"""

import builtins
import json
import traceback
from typing import Any

Namespace = dict[str, Any]


class Skipped(Exception):
    """This step had nothing to do."""


class Failed(Exception):
    """A test failed. The message is JSON: its lines that were running, and the error."""


class Checks:
    def __init__(self, student_namespace: Namespace, required_names: list[str]) -> None:
        self.student_namespace, self.required_names = student_namespace, required_names
        self.supplied: Namespace = {}  # defined by setup cells and visible checks
        self.hidden: Namespace = {}  # defined by hidden tests
        # The student's and the supplied names, as they were at each check.
        self.snapshots: dict[str, tuple[Namespace, Namespace]] = {}
        self.passed: set[tuple[str, str]] = set()

    def record_setup(self, names: list[str]) -> None:
        """Record the values that a setup cell has just bound to ``names``."""
        self.supplied |= {
            name: self.student_namespace[name] for name in names if name in self.student_namespace
        }

    def run_check(self, question: str, code: str) -> None:
        """Run a visible check at its position in the notebook."""
        self.snapshots[question] = dict(self.student_namespace), dict(self.supplied)
        defined: Namespace = {}
        try:
            self._execute_code(question, code, defined)
            self.passed.add((question, "check"))
        finally:
            # In Jupyter, later cells can use a check's names. Copy those that are unbound.
            for name, value in defined.items():
                is_free = name not in self.student_namespace and name not in self.required_names
                if is_free or (
                    name in self.supplied
                    and self.student_namespace.get(name) is self.supplied[name]
                ):
                    self.student_namespace[name] = value
            self.supplied |= defined

    def rerun_check(self, question: str, code: str) -> None:
        """After the last cell, repeat a check that failed: a later cell may have corrected it."""
        if (question, "check") in self.passed:
            raise Skipped
        self._execute_code(question, code, {})
        self.passed.add((question, "recheck"))

    def run_test(self, question: str, code: str) -> None:
        """Run the whole test, on the names as the last cell left them."""
        if not self.passed & {(question, "check"), (question, "recheck")}:
            raise Skipped
        try:
            self._execute_code(question, code, self.hidden)
        except MemoryError:
            raise
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == f"<{question}>"]
            raise Failed(json.dumps([lines, type(error).__name__, str(error)])) from None
        self.passed.add((question, "test"))

    def rerun_test(self, question: str, code: str) -> None:
        """Run it on the names as they were at the check: a later cell may have reused one."""
        if (question, "test") in self.passed or (question, "check") not in self.passed:
            raise Skipped
        final_namespace = dict(self.student_namespace)
        for name in set(final_namespace) & set(vars(builtins)):
            del self.student_namespace[name]
        self.student_namespace.update(self.snapshots[question][0])
        try:
            self.run_test(question, code)
        finally:
            self.student_namespace.update(final_namespace)

    def _execute_code(self, question: str, code: str, defined: Namespace) -> None:
        supplied = self.snapshots[question][1] if question in self.snapshots else self.supplied
        instructor_namespace = vars(builtins) | self.hidden | supplied
        names = self.student_namespace | {
            k: v for k, v in instructor_namespace.items() if k not in self.required_names
        }
        names["__name__"] = "__main__"
        initial_namespace = dict(names)
        try:
            exec(compile(code, f"<{question}>", "exec"), names)
        finally:
            defined |= {
                k: v
                for k, v in names.items()
                if k not in initial_namespace or initial_namespace[k] is not v
            }
