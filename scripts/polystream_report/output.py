"""Writes a page or a picture whole, or leaves the earlier one as it was."""

import os
import secrets
import shutil
from pathlib import Path

from .errors import ReportError


def write_whole(path: Path, content: bytes) -> None:
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            path.write_bytes(content)
        else:
            _replace(Path(os.path.realpath(path)), content)
    except OSError as error:
        raise ReportError(f"{path}: {error.strerror}") from error


def _replace(target: Path, content: bytes) -> None:
    # A rename is atomic only within one file system, so the draft lies beside its target.
    draft = target.with_name(f".polystream-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # a network file system may only now say that it is full
        if target.exists():
            target.open("ab").close()  # a rename would ignore that the file is write-protected
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
