"""Exit statuses, numbered as polystream's own, and the error that carries one."""

from enum import IntEnum


class Status(IntEnum):
    OK = 0
    BAD_FILE = 1
    BAD_COMMAND = 2
    NOTHING_TO_JUDGE = 3
    SLOW = 4


class ReportError(Exception):
    """A fault that the user can mend; the message names its cause."""

    status = Status.BAD_FILE


class BadRequest(ReportError):
    status = Status.BAD_COMMAND


class NotAResult(ReportError):
    """A file that polystream did not write."""


class EmptyFile(ReportError):
    """A file without rows, as a node leaves that dies before its first one."""


class NothingToJudge(ReportError):
    status = Status.NOTHING_TO_JUDGE
