"""The words in a PDF page's text layer, whichever way they run."""

import math
import re
from collections import defaultdict
from statistics import median
from typing import Any

from pvtstore.extract.lines import Box

_MOST_TILT_DEGREES = 3
_FEWEST_CHARACTERS = 80
"""That run in a direction of their own and are read. Fewer are the label of an axis, or a stamp."""
_WATERMARK_SIZE = 2.5  # times the usual
_LEADER = re.compile(r"[.…·]{4,}")

Char = dict[str, Any]


def panels(page: Any) -> tuple[list[list[Box]], list[str]]:
    """Return the words that run in each direction, turned to be read, and any other text, such as a watermark."""
    by_turns: dict[int | None, list[Char]] = defaultdict(list)
    for char in _printed_once(page.chars):
        angle = math.degrees(math.atan2(char["matrix"][1], char["matrix"][0]))
        quarters = round(angle / 90)
        by_turns[quarters % 4 if abs(angle - 90 * quarters) < _MOST_TILT_DEGREES else None].append(char)
    found, others = [], ["".join(char["text"] for char in by_turns.pop(None, []))]
    for turns, chars in sorted(by_turns.items(), key=lambda item: item[0] or 0):
        boxes = _words([_turned(char, turns or 0, page) for char in chars])
        if turns and len(chars) < _FEWEST_CHARACTERS and len(chars) < len(page.chars) / 2:
            others.append(" ".join(box.text for box in boxes))
            continue
        usual = median([box.size for box in boxes] or [0])
        stamps = [box for box in boxes if box.size > _WATERMARK_SIZE * usual]
        others.append(" ".join(box.text for box in stamps))
        found.append([box for box in boxes if box not in stamps])
    return found, [words for words in others if words]


def _printed_once(chars: list[Char]) -> list[Char]:
    """Leave out the second impression of text that is made bold by printing it twice."""
    kept, places = [], defaultdict[tuple[str, int], list[Char]](list)
    for char in chars:
        band, slack = round(char["top"] / 2), 0.4 * min(char["x1"] - char["x0"], char["bottom"] - char["top"])
        near = (other for step in (-1, 0, 1) for other in places[char["text"], band + step])
        if not any(abs(other["x0"] - char["x0"]) < slack and abs(other["top"] - char["top"]) < slack for other in near):
            places[char["text"], band].append(char)
            kept.append(char)
    return kept


def _turned(char: Char, turns: int, page: Any) -> Char:
    """Place a character as it is when the page is turned clockwise by some quarters."""
    left, right, top, bottom, width, height = (
        char["x0"],
        char["x1"],
        char["top"],
        char["bottom"],
        page.width,
        page.height,
    )
    for _ in range(turns):
        left, right, top, bottom, width, height = height - bottom, height - top, left, right, height, width
    place = {"x0": left, "x1": right, "top": top, "bottom": bottom, "doctop": top}
    return {"text": char["text"], "upright": True, "size": round(bottom - top, 1), **place}


def _words(chars: list[Char]) -> list[Box]:
    """Join characters in the order that they were printed, so that words which overlap stay apart."""
    from pdfplumber.utils.text import extract_words

    for leader in _LEADER.finditer("".join(char["text"][:1] or " " for char in chars)):
        for char in chars[leader.start() : leader.end()]:
            char["text"] = " "
    words = extract_words(chars, extra_attrs=["size"], x_tolerance_ratio=0.15, y_tolerance=1.5, use_text_flow=True)
    return [Box(w["text"], w["x0"], w["x1"], w["top"], w["bottom"]) for w in words if w["bottom"] > w["top"]]
