"""The style sheet and the script that every page carries inside it."""

from pathlib import Path

STYLE = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
SCRIPT = Path(__file__).with_name("sort.js").read_text(encoding="utf-8")
