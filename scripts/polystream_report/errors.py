"""Exit statuses, numbered as polystream's own, and the error that carries one."""

from enum import IntEnum


class Status(IntEnum):
    OK = 0
    BAD_FILE = 1
    NOTHING_TO_JUDGE = 3
    SLOW = 4


class ReportError(Exception):
    """A fault that the user can mend; the message names its cause."""

    status = Status.BAD_FILE


class NothingToJudge(ReportError):
    status = Status.NOTHING_TO_JUDGE
