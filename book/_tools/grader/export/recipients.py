"""Match each grade to the students that it belongs to on the platform, or say why it cannot be."""

from collections import Counter
from dataclasses import dataclass

from ..collect.platforms import Account
from ..collect.roster import Participant, Roster
from ..grade.marks import Grade


class MatchError(Exception):
    """A file name does not identify its students with certainty. The message says why."""


@dataclass(frozen=True)
class Delivery:
    grade: Grade
    account: Account
    recipients: list[Participant]


def match_grades(grades: list[Grade], roster: Roster | None) -> tuple[list[Delivery], list[str]]:
    """Return the deliveries for ``grades``, and a message for each grade that has none."""
    deliveries, messages = [], []
    for grade in grades:
        try:
            deliveries.append(Delivery(grade, *_match_accounts(grade.submission.accounts, roster)))
        except MatchError as error:
            messages.append(f"{grade.submission.student}: left out. {error}")
    id_counts = Counter(student.id for delivery in deliveries for student in delivery.recipients)
    unique_deliveries = []
    for delivery in deliveries:
        if all(id_counts[student.id] == 1 for student in delivery.recipients):
            unique_deliveries.append(delivery)
        else:
            student = delivery.grade.submission.student
            messages.append(f"{student}: left out. Another row belongs to the same student.")
    return unique_deliveries, messages


def _match_accounts(
    accounts: list[Account], roster: Roster | None
) -> tuple[Account, list[Participant]]:
    if not accounts or (roster and roster.platform != accounts[0].platform):
        raise MatchError("The file's name is not from this platform's export.")
    account = accounts[0]
    if roster and roster.platform == "moodle":
        return account, _match_moodle_account(account, roster)
    if roster and not account.is_anonymous:
        account = _select_canvas_account(accounts, roster)
        return account, [roster.participants[account.id]]
    if len(accounts) > 1:
        raise MatchError(
            f"The user id is {accounts[0].id} or {accounts[1].id}. Add ROSTER=gradebook.csv."
        )
    return account, [Participant(account.id, account.name, {})]


def _select_canvas_account(accounts: list[Account], roster: Roster) -> Account:
    enrolled = [account for account in accounts if account.id in roster.participants]
    if not enrolled:
        ids = " or ".join(account.id for account in accounts)
        raise MatchError(f"The roster has no id {ids}.")
    verified = [a for a in enrolled if a.has_name(roster.participants[a.id].name)]
    if not verified and not roster.allow_groups:
        participant = roster.participants[enrolled[0].id]
        raise MatchError(
            f"In the roster, id {participant.id} is {participant.name!r}. "
            "For a group assignment, add GROUP_WORK=yes."
        )
    account, *others = verified or enrolled
    if others:
        raise MatchError(f"The user id is {account.id} or {others[0].id}. The roster has both.")
    return account


def _match_moodle_account(account: Account, roster: Roster) -> list[Participant]:
    participant = roster.participants.get(account.id)
    if any(student.group for student in roster.participants.values()):
        # Older versions export a copy for each member, as "group-name_participant id".
        if participant and account.has_name(participant.group + participant.name):
            return [participant]
        # Newer ones give the group's id, which the worksheet does not list.
        members = [p for p in roster.participants.values() if account.has_name(p.group)]
        if (group_count := len({member.group for member in members})) != 1:
            raise MatchError(f"The roster has {group_count} groups named {account.name!r}.")
        return members
    if not participant:
        raise MatchError(f"The roster has no id {account.id}.")
    if not account.has_name(participant.name) and not account.has_name("Participant"):
        raise MatchError(f"In the roster, id {participant.id} is {participant.name!r}.")
    return [participant]
