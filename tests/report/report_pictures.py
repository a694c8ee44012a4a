"""Looks at pictures as drawn: their words, and where each word falls."""

from itertools import combinations

from matplotlib.text import Text

from polystream_report.judge.fleet import judge
from polystream_report.plots.choose import choose_pictures, with_file_labels
from polystream_report.reading.files import load


def pictures_of(*paths):
    results = load(paths)
    rows = with_file_labels(results.rows)
    return {each.name: each for each in choose_pictures(rows, judge(results), 100)[0]}


def drawn_words(picture):
    """The box of the whole picture, and each text that reaches it with its own box."""
    words = []
    with picture.painted() as chart:
        for text in chart.figure.findobj(Text):

            def record(renderer, text=text):
                if text.get_visible() and text.get_text():
                    words.append((text.get_text(), text.get_window_extent(renderer)))

            text.draw = record
        chart.figure.canvas.draw()
        return chart.figure.bbox, words


def layout_faults(picture):
    page, words = drawn_words(picture)
    outside = [
        f"{picture.name}: {word!r} leaves the picture"
        for word, box in words
        if not (page.contains(box.x0, box.y0) and page.contains(box.x1, box.y1))
    ]
    return outside + [
        f"{picture.name}: {first!r} overlaps {second!r}"
        for (first, a), (second, b) in combinations(words, 2)
        if a.padded(-0.5).overlaps(b.padded(-0.5))
    ]


def words_of(picture):
    return [word for word, _ in drawn_words(picture)[1]]


def lines_of(picture, panel=0):
    """Each line of a panel, as its points."""
    with picture.painted() as chart:
        return [list(zip(*line.get_data())) for line in chart.panels[panel].lines]
