"""A tool's output as it printed it, without what terminals, mail and logs have put around it."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from jitterlab.errors import InputError
from jitterlab.importers.source import MIB, Source

# These patterns are RE2's, which takes linear time on any line.
_DEBRIS = "|".join(
    [
        r"(?:\x1b|\^\[|#033)(?:\[[0-9;?]*[A-Za-z]|\([A-Z0-9]|[c=>78])",  # Raw, echoed or in syslog.
        r"\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)",  # A window's title.
        r"\^[CZM\\]|#015|[\x03\x04\x07\x0c\x0e\x0f\x{200b}\x{feff}]",
        r"`|\*\*",  # Markdown.
    ]
)
_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?"
_LETTER = "[A-Za-zäéû]"
_DATE = "|".join(
    [
        r"\d{4}[-/.]\d\d[-/.]\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}",
        rf"{_LETTER}{{3,5}}\.? +\d\d?|\d\d? {_LETTER}{{3,5}} \d{{4}}",
    ]
)
_ZONE = r"(?:Z| ?[+-]\d\d:?\d\d| (?:UTC|GMT|[A-Z]{1,3}[SDE]T|[AP]M))*(?: 20\d\d)?"
_SECONDS = r"1\d{9}(?:\.\d+)?|\d+\.\d{6}"  # Since 1970, or since the start.
_TIME = rf"(?:(?:{_LETTER}{{2,3}},? )?(?:{_DATE})[T _-]+{_CLOCK}{_ZONE}|{_CLOCK}|{_SECONDS})"
_GITHUB = r"[^\t]+\t[^\t]+\t\d{4}-\S+Z"  # Its job, step and time.
_LEVEL = r"(?:INFO|DEBUG|NOTICE|WARN(?:ING)?|ERROR)"
_SENDER = "|".join(
    [
        r"(?:[\w.-]+ )?[\w./@()-]+\[\d+\]:",  # The journal and syslog.
        # Without a process id, a host must not look like the first word of "Samples recorded:".
        r"(?:[a-z][\w.-]*|[A-Z]\w*[\d.-][\w.-]*) [a-z][\w./-]*:",
        r"std(?:out|err) F|\d\d[OE]\+?",  # Kubernetes and GitLab.
        rf"(?:- )?\[?{_LEVEL}\]?(?::| -)?",
        r"[-|]",
    ]
)
_MARGIN = "^(?:{})+".format(
    "|".join(
        [
            r"[ \t>]",
            r"\| ",
            rf"(?:{_GITHUB}|\[ *(?:{_TIME}|\d+\.\d+)\]:?|{_TIME}:?)[ \t]+(?:(?:{_SENDER})(?: |$))?",
            r"\[ *\d+\.\d+\]",
            r"[a-z][\w.-]*[-_]\d+ +\| ",  # docker compose.
            r"(?:\(\w+\) )?(?:\[[\w.-]+@[^\]]+\]|[\w.-]+@[\w.-]+:[^#$]*?|[~/]\S* ?)[#$](?: |$)",
            r"\$(?: |$)",
        ]
    )
)
_NUMBERS = re.compile(r"\d[\d\s.,;]*$")
_MAX_STRAY_NUMBERS = 2
_MAX_CLEANED_JSON = 32 * MIB
_BEFORE_JSON = re.compile(r"\A(?:[^:{\n]*\n){0,20}(?=\{)")  # Such as the command that showed it.


def clean_lines(text: str) -> pa.Array:
    """Each line without its debris and its margin. Joined by line ends, they are a text again."""
    whole = pa.array([text.replace("\N{NO-BREAK SPACE}", " ").replace("#011", "\t")])
    lines = pc.split_pattern(pc.replace_substring_regex(whole, _DEBRIS, ""), "\n").flatten()
    return pc.replace_substring_regex(lines, _MARGIN, "")


def clean(text: str) -> str:
    return "\n".join(clean_lines(text).to_pylist())


class Transcript(Source):
    """A source whose `head`, lines and JSON are clean. Lines keep their numbers."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._stray_numbers = 0
        self.head = clean(self.head)
        self.is_json = self.is_json or bool(_BEFORE_JSON.match(self.head))
        self._check_size(path.stat().st_size)

    def line_arrays(self) -> Iterator[tuple[int, pa.Array]]:
        """Yield many lines at a time, with the number of the first. The last has no line end."""
        for first, block in self.blocks():
            yield first, clean_lines(block)

    def lines(self) -> Iterator[tuple[int, str]]:
        for first, block in self.blocks():
            yield from enumerate(io.StringIO(clean(block)), first)

    def json(self, **options: Any) -> Any:
        decoder = json.JSONDecoder(**options)
        with self.open() as file, io.TextIOWrapper(file, self._encoding, "replace") as decoded:
            text = decoded.read()
        try:
            try:
                document, end = decoder.raw_decode(text, text.index("{"))
            except json.JSONDecodeError:  # Cleaning takes far longer than parsing.
                if len(text) > _MAX_CLEANED_JSON:
                    raise
                text = clean(text)
                document, end = decoder.raw_decode(text, text.index("{"))
        except json.JSONDecodeError as error:
            raise self.truncated(f"invalid JSON ({error.msg})", error.lineno) from error
        except RecursionError as error:
            raise self.error("the JSON is nested too deeply") from error
        if rest := clean(text[end:]).strip():
            number = text.count("\n", 0, end) + 2
            if rest.startswith("{"):
                raise self.second_run(number)
            raise self.error(f"more text follows the JSON: {rest[:40]!r}; remove it", number)
        return document

    def pass_over(self, line: str, number: int) -> None:
        """Skip a line that is not the tool's. A bare number or two may be another command's."""
        if _NUMBERS.match(line):
            self._stray_numbers += 1
            if self._stray_numbers > _MAX_STRAY_NUMBERS:
                problem = "a table is mixed with a tool's output; import one of them a file"
                raise self.error(problem, number)

    def second_run(self, number: int | None = None) -> InputError:
        problem = "the file holds two runs, or repeats a line; import one run a file"
        return self.error(problem, number)

    def cut_off(self, number: int) -> InputError:
        return self.truncated("the last line looks cut off; if it is whole, add a line end", number)

    def unreadable(self, line: str, number: int) -> InputError:
        """Refuse a line that holds a measurement, but not as the tool prints one."""
        if not line.endswith("\n"):
            return self.cut_off(number)
        return self.error(
            f"cannot read the measurement in {line.strip()[:90]!r}; if the line was wrapped or"
            " edited, restore it as the tool printed it",
            number,
        )
