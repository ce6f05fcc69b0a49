"""The words of a PDF's pages, in lines, without the headers and footers that every page repeats."""

import io
import logging
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from pvtstore.intake.cells.aligned import Line, Word, line_text
from pvtstore.intake.limits import NOT_TEXT, refusal
from pvtstore.progress import Progress

MOST_PAGES = 500
MOST_WORDS_A_PAGE = 5000
_POINTS_A_SPACE = 2.5
_WIDEST_SPACE = 0.65  # of the font's size; a typewriter's is 0.6
_NO_SPACE = 0.12
_MARGIN = 0.12  # of the page's height
_PAGE_NUMBER = re.compile(r"(?i)(page|p\.)?\W*\d+\W*((of|/)\s*\d+)?")


@dataclass
class Page:
    """One page. An empty line stands for a wide gap."""

    number: int
    lines: list[Line]
    in_margin: set[int]
    """The lines near its top and bottom edges."""
    is_scanned: bool


def read_pages(name: str, content: bytes, progress: Progress) -> list[Page]:
    """Read every page, unless the file is encrypted, damaged, too long or all scanned."""
    import pdfplumber
    from pdfminer.pdfdocument import PDFEncryptionError
    from pdfminer.psexceptions import PSException
    from pdfplumber.utils.exceptions import MalformedPDFException, PdfminerException

    logging.getLogger("pdfminer").setLevel(logging.ERROR)  # it warns of every flaw in a font
    pages = []
    try:
        with pdfplumber.open(io.BytesIO(content)) as pdf:
            if len(pdf.pages) > MOST_PAGES:
                raise refusal(name, f"has {len(pdf.pages)} pages, and the limit is {MOST_PAGES}. Split it")
            for done, page in enumerate(pdf.pages):
                progress("Reading pages", done, len(pdf.pages))
                pages.append(_page(name, page))
                page.close()
            progress("Reading pages", len(pages), len(pages))
    except (PdfminerException, MalformedPDFException, PSException) as error:
        if any(isinstance(cause, PDFEncryptionError) for cause in (error, *error.args)):
            raise refusal(
                name, "is encrypted. Open it with its password, and save or print a copy that has none"
            ) from None
        raise refusal(name, "cannot be read as a PDF. It is damaged, or is another type of file") from None
    if not any(page.lines for page in pages):
        raise refusal(
            name,
            "has no text, so it is probably scanned. Run text recognition (OCR) on it first, or type its tables into "
            "the workbook that pvtstore template writes",
        )
    _remove_furniture(pages)
    return pages


def _page(name: str, page: Any) -> Page:
    if len({(char["text"], round(char["x0"]), round(char["top"])) for char in page.chars}) < 0.99 * len(page.chars):
        page = page.dedupe_chars()  # some programs make text bold by printing it twice
    words = page.extract_words(extra_attrs=["size"], x_tolerance_ratio=0.15, y_tolerance=1.5)
    words = [word for word in words if word["upright"] and word["bottom"] > word["top"]]
    if len(words) > MOST_WORDS_A_PAGE:
        raise refusal(name, f"has more than the limit of {MOST_WORDS_A_PAGE:,} words on page {page.page_number}")
    lines: list[Line] = []
    in_margin = set()
    above = None
    for group in _by_line(words):
        main = group[0]
        if above and main["top"] - above["bottom"] > 1.1 * main["size"]:
            lines.append([])
        if not _MARGIN * page.height < main["bottom"] < (1 - _MARGIN) * page.height:
            in_margin.add(len(lines))
        lines.append(_line(group))
        above = main
    is_covered = any(image["width"] * image["height"] > 0.5 * page.width * page.height for image in page.images)
    return Page(page.page_number, lines, in_margin, is_scanned=is_covered and len(words) < 30)


def _by_line(words: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    """Group words into lines, each with its largest word first. A superscript goes to the line that it overlaps."""
    groups: list[list[dict[str, Any]]] = []
    for word in sorted(words, key=lambda word: (-round(word["size"]), word["top"])):
        overlaps = [min(word["bottom"], main["bottom"]) - max(word["top"], main["top"]) for main, *_ in groups]
        if overlaps and max(overlaps) > 0.4 * (word["bottom"] - word["top"]):
            groups[overlaps.index(max(overlaps))].append(word)
        else:
            groups.append([word])
    return sorted(groups, key=lambda group: group[0]["top"])


def _line(group: list[dict[str, Any]]) -> Line:
    """Join a line's superscripts and subscripts to their words, and make each ordinary space one unit wide."""
    main, line = group[0], Line()
    in_order = sorted(group, key=lambda word: word["x0"])
    widest_space = _widest_space(in_order)
    for before, word in pairwise([main, *in_order]):
        own = Word(NOT_TEXT.sub("", word["text"]), word["x0"] / _POINTS_A_SPACE, word["x1"] / _POINTS_A_SPACE)
        gap = (word["x0"] - before["x1"]) / max(word["size"], before["size"])
        is_raised = word["size"] < 0.85 * main["size"] and word["bottom"] < main["bottom"] - 0.2 * main["size"]
        if (
            is_raised
            and own.text in ("o", "O", "0")
            and not (line and line[-1].text.endswith("1") and gap < _NO_SPACE and own.text == "0")
        ):
            own = own._replace(text="°")
        elif is_raised and line and gap < _WIDEST_SPACE and _is_footnote(own.text, line[-1].text):
            own, gap = own._replace(text=f"({own.text.strip('()')})"), _NO_SPACE
        if line and gap < _NO_SPACE:
            line[-1] = line[-1].joined(own, "")
            continue
        if line and gap < widest_space:
            line[-1] = line[-1]._replace(end=max(own.start - 1, line[-1].start + 0.1))
        line.append(own)
    return line


def _widest_space(words: list[dict[str, Any]]) -> float:
    """Return the widest gap that is only a space. Justified prose has wider ones, which are all alike."""
    gaps = [(after["x0"] - before["x1"]) / after["size"] for before, after in pairwise(words[1:])]
    is_prose = sum(word["text"].islower() for word in words) > max(3, len(words) / 2)
    return 1.01 * max(gaps) if is_prose and _WIDEST_SPACE < max(gaps) < min(2, 1.1 * min(gaps)) else _WIDEST_SPACE


def _is_footnote(raised: str, after: str) -> bool:
    """Say whether a superscript is a footnote's mark, and not an exponent as in m3 or 10^6."""
    is_exponent = raised in ("2", "3") and re.search(r"(?<![a-z])(S|c|d|r)?m$|ft$|in$", after)
    return bool(re.fullmatch(r"\(?[1-9a-e]\)?", raised)) and not is_exponent and not re.search(r"(?<![\d.])10$", after)


def _remove_furniture(pages: list[Page]) -> None:
    """Empty the page numbers, and the lines that recur in the margins. A header stays on the first page that has it."""

    def pattern(line: Line) -> str:
        return re.sub(r"(?i)(page\W*)?\b\d+\b(\s*(of|/)\s*\d+)?\W*$", "", line_text(line)).strip()

    margins = [(page, i) for page in pages for i in sorted(page.in_margin)]
    counts = Counter(words for _, words in {(page.number, pattern(page.lines[i])) for page, i in margins})
    seen = set()
    for page, i in margins:
        line, words = page.lines[i], pattern(page.lines[i])
        is_edge = i in (0, len(page.lines) - 1)
        recurs = counts[words] > max(1, len(pages) / 2) and len(re.findall(r"[^\W\d]", words)) > 3
        is_numbered = is_edge and (
            _PAGE_NUMBER.fullmatch(line_text(line)) or re.search(r"(?i)\bpage \d", line_text(line))
        )
        is_header = i < len(page.lines) / 2 and words not in seen and not _PAGE_NUMBER.fullmatch(line_text(line))
        seen.add(words)
        if (recurs or is_numbered) and not is_header:
            page.lines[i] = []
