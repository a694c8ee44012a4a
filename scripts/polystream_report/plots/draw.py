"""Turns a chosen picture into the bytes of a file."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib.style

from polystream_report.plots.picture import Picture
from polystream_report.plots.sheet import STYLE, Sheet

FORMATS = ("png", "svg", "pdf")


@contextmanager
def painted(picture: Picture) -> Iterator[Sheet]:
    # "default" first, so that a user's matplotlibrc cannot send labels through LaTeX.
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        sheet = picture.paint(picture)
        sheet.lay_out()
        yield sheet


def draw(picture: Picture, file_format: str) -> bytes:
    with painted(picture) as sheet:
        return sheet.encoded(file_format)
