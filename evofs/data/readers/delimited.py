"""CSV, TSV and other delimited text. pyarrow parses it, a block of lines at a time."""

import re
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from evofs.core.errors import InputError
from evofs.data.cells.raw_table import RawTable, check_size, check_unpacked, positions
from evofs.data.cells.spelling import MISSING, decimal_mark, is_number
from evofs.data.readers.builder import Block, Builder, Rows
from evofs.data.readers.layout import Layout, is_comment, trimmed
from evofs.data.readers.margins import cut_out
from evofs.data.readers.text import Text, open_bytes
from evofs.data.spec import DatasetSpec, distinct

_BLOCK = 2**21  # Characters parsed at a time.
_DELIMITERS = "\t;|, "


def read_csv(path: Path, spec: DatasetSpec) -> RawTable:
    with Text(path, spec) as file:
        blocks = _blocks(file)
        _, head = first = next(blocks, (range(0), ""))
        parser = _Parser(path.name, head, spec.delimiter)
        rows = parser.rows(head, 1)
        sample = [row for row in map(rows.row, range(len(rows.ends))) if trimmed(row.cells)]
        layout = Layout(path.name, "line", sample, spec)
        body = [row.cells[:200] for row in sample if row.line >= layout.first_line]
        decimal = spec.decimal or _guess_decimal(body, parser.delimiter)
        mark = decimal or ("." if parser.delimiter == "," else None)
        builder = Builder(path.name, layout.names, mark, _count_lines(path, len(layout.names)))
        target = _keep_spelling(builder, layout, spec)
        heading = head.split("\n")[layout.header.line - 1] if layout.header else "\0"
        del rows, sample, body

        def parse(lines: range, text: str) -> Block:
            if lines.start > 1 and heading not in text:
                with suppress(pa.ArrowInvalid):
                    return parser.plain_block(text, np.arange(lines.start, lines.stop), builder)
            return builder.parse(layout.fit(parser.rows(text, lines.start)))

        threads = min(pa.cpu_count(), 4)
        with ThreadPoolExecutor(threads) as pool:
            waiting: deque[Future[Block]] = deque()
            for block in chain([first], blocks):
                waiting.append(pool.submit(parse, *block))
                if len(waiting) > 2 * threads:
                    builder.add(waiting.popleft().result())
            for future in waiting:
                builder.add(future.result())
    table = cut_out(builder.finish(gaps_named=target), layout, decimal)
    table.delimiter = parser.delimiter
    if builder.spelt or builder.spelt_rows:  # Their numbers served only to find the totals.
        table.numbers[table.codes != 0] = np.nan
    if "1252" in file.encoding and not spec.encoding:
        table.notes.append("read as Windows-1252; if names look wrong, set `encoding`")
    if table.decimal == ",":
        table.notes.append("numbers read with a decimal comma")
    return table


def _keep_spelling(builder: Builder, layout: Layout, spec: DatasetSpec) -> list[int]:
    """Of labels, since 1.10 is not 1.1, and of digits like 007. Returns the target's position."""
    names = distinct(trimmed(layout.names))

    def find(*columns: str | int | None) -> list[int]:
        given = [column for column in columns if column is not None]
        return [at for column in given for at in positions(names, column, layout.aliases)]

    target, labels = -1 if spec.target is None else spec.target, [*spec.categorical, spec.groups]
    labels += [target] * (spec.task == "classification" or spec.exact_labels)
    builder.textual = [at for at, kind in layout.kinds.items() if kind in ("word", "date")]
    if spec.transpose:
        builder.spelt_rows = [name for name in labels if isinstance(name, str)]
        return []
    coded = re.compile(r"^(0\d+|\d{16,})$", re.M).search
    builder.spelt = [at for at, cells in layout.columns.items() if coded("\n".join(cells))]
    builder.spelt += find(*labels)
    return find(target)


class _Parser:
    """Tells the delimiter and the quote from the `head` of a file, and parses its blocks."""

    def __init__(self, origin: str, head: str, delimiter: str | None) -> None:
        lines = [line for line in head.split("\n") if line.strip()]
        self.origin, self.delimiter = origin, delimiter or _guess_delimiter(lines)
        edge = re.escape(self.delimiter)
        # The single quote counts if it wraps whole cells in the first line or in most.
        wraps = re.compile(rf"(^|{edge}) ?'[^']+' ?({edge}|$)").search
        wrapped = ["'" in line and bool(wraps(line[:2000])) for line in lines]
        single = any(wrapped[:1]) or sum(wrapped) * 2 > len(lines)
        self.quote = "'" if single and '"' not in head else '"'

    def _tidy(self, text: str) -> str:
        """Without runs of blanks that divide cells, or blanks before a quote."""
        text, quote = text.replace("\0", "") + "\n" * (text[-1:] != "\n"), self.quote
        if self.delimiter == " ":
            text = text.replace("\t", " ")
            while "  " in text:
                text = text.replace("  ", " ")
            return text.replace(" \n", "\n").replace("\n ", "\n").lstrip(" ")
        if quote in text and f" {quote}" in text:
            edge = re.escape(self.delimiter)
            return re.sub(f"(^|{edge}) +(?={quote}[^{quote}])", r"\1", text, flags=re.M)
        return text

    def _parse(
        self, text: str, delimiter: str, types: list[pa.DataType], **own: object
    ) -> pa.Table:
        content, names = pa.py_buffer(text.encode()), list(map(str, range(len(types))))
        return csv.read_csv(
            content,
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
            csv.ParseOptions(delimiter=delimiter, quote_char=self.quote, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)), check_utf8=False, **own
            ),
        )

    def plain_block(self, text: str, lines: np.ndarray, builder: Builder) -> Block:
        """Twice as quick as `rows`, but raises ArrowInvalid unless each line is an ordinary row."""
        width, worded = len(builder.names), sorted({*builder.textual, *builder.spelt})
        spelt = builder.spelt_rows or 5 * len(builder.spelt) > min(
            width, 20
        )  # Totals need numbers.
        if spelt or width > 5 * len(lines) or self.delimiter > "~":
            raise pa.ArrowInvalid
        types = [pa.string() if at in worded else pa.float64() for at in range(width)]
        options = {"null_values": list(MISSING), "decimal_point": builder.decimal or "\x01"}
        cells = self._parse(self._tidy(text), self.delimiter, types, **options).columns
        if len(cells[0]) != len(lines) or (self.quote in text and text.count(self.quote) % 2):
            raise pa.ArrowInvalid
        words = pa.chunked_array([cells[at].combine_chunks() for at in worded], pa.string())
        places = np.add.outer(np.array(worded, int), np.arange(len(lines)) * (width + 1)).ravel()
        words = pc.utf8_trim_whitespace(words.combine_chunks())
        filled, gaps = np.asarray(pc.not_equal(words, "")), pa.nulls(len(lines), pa.float64())
        numbers = pa.table({str(at): gaps if at in worded else own for at, own in enumerate(cells)})
        matrix = numbers.to_batches()[0].to_tensor(null_to_nan=True, row_major=False).to_numpy()
        return Block(matrix, lines, words.filter(filled).dictionary_encode(), places[filled])

    def rows(self, text: str, first_line: int) -> Rows:
        """The rows in these whole lines.

        The parser is given one cell a line, with a NUL for the end of a row. So rows may differ in
        length, and a table of 200,000 columns costs no more for each cell than a narrow one.
        """
        text = self._tidy(text)
        cells = self._parse(
            text.replace("\n", "\r\0\r").replace(self.delimiter, "\r"),
            "\x01",
            [pa.string()],
            null_values=["\0"],
            strings_can_be_null=True,
        )[0].combine_chunks()
        ends = np.flatnonzero(cells.is_null())
        lines = first_line + np.arange(len(ends))
        if self.quote in text and b"\r" in cells.buffers()[2].to_pybytes():
            cells = pc.replace_substring(cells, "\r\0\r", "\n")
            cells = pc.replace_substring(cells, "\r", self.delimiter)
            breaks = pc.count_substring(cells, "\n").fill_null(0).to_numpy().cumsum()[ends]
            lines[1:] += breaks[:-1]
            spans = np.diff(breaks, prepend=0) + 1
            self._check_quotes(text, first_line, spans, np.diff(ends, prepend=-1) - 1)
        if " " in text or not text.isascii():
            cells = pc.utf8_trim_whitespace(cells)
        return Rows(cells, ends, lines)

    def _check_quotes(self, text: str, line: int, spans: np.ndarray, widths: np.ndarray) -> None:
        """A row of several lines holds a cell that wraps, or else comes from a stray quote."""
        lines, at = text.split("\n")[:-1], 0
        for span, width in zip(spans.tolist(), widths.tolist(), strict=True):
            own = lines[at : at + span] if span > 1 else []
            whole = own and all(part.count(self.delimiter) >= width - 1 for part in own)
            if (whole and width > 2) or "".join(own).count(self.quote) % 2:
                break
            at += span
        if at < len(lines):
            place = f"{self.origin}, line {line + at}"
            raise InputError(f"{place}: a quote opens here and is not closed.")


def _blocks(file: Text) -> Iterator[tuple[range, str]]:
    """Whole rows at a time, with the numbers of their lines.

    The first block has enough lines to judge the layout by, and few where they are long.
    """
    parts, share, start = [], 0.0, 1
    while share < 1 and (line := file.take()):
        if len(line) > _BLOCK:
            check_size(file.origin, 1, max(map(line.count, _DELIMITERS[:-1])))
        parts.append(line)
        least, most = (2e-4, 2**26) if is_comment(line) or line.isspace() else (1 / 300, 2**16)
        share += min(max(least, len(line) / most), 1 / 8)
    while text := "".join(parts):
        parts, size, is_open = [text], 0, '"' in text and text.count('"') % 2
        while is_open and size < 2**22 and (line := file.take()):  # A quoted cell may run on.
            parts.append(line)
            size, is_open = size + len(line), line.count('"') % 2 == 0
        yield range(start, start := file.line + 1), "".join(parts)
        parts = [file.take(_BLOCK)]


def _count_lines(path: Path, width: int) -> int:
    """Counting is far quicker than parsing, and so refuses a file past the limits early."""
    rows, size = 1, 0
    with open_bytes(path) as file:
        while block := file.read(2**18):
            breaks = np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))
            # A full row has a byte for each cell, which keeps blank lines from counting.
            rows, size = rows + min(int(breaks), 1 + len(block) // width), size + len(block)
            check_size(path.name, rows - 2, width)
            check_unpacked(path, size)
    return rows


def _guess_delimiter(lines: list[str]) -> str:
    """The delimiter that gives most lines one width. A comma may also be a decimal mark."""
    lines = [line for line in lines if not is_comment(line)] or lines
    # Only delimiters outside quotes count.
    text = re.sub(r'(?<![^\s,;|])"[^"]*(?:""[^"]*)*"(?![^\s,;|])', "x", "\n".join(lines))
    rows, best, most = text.split("\n"), ",", 0
    for delimiter in filter(text.__contains__, _DELIMITERS):
        blank = delimiter == " "
        widths = Counter(len(row.split()) if blank else row.count(delimiter) + 1 for row in rows)
        are_labels = max(widths) < 5 and len(set(lines)) * 2 < len(lines)  # With spaces in them.
        if blank and (most * 2 > len(rows) or are_labels):
            break
        del widths[1]
        for width, count in widths.most_common(1):
            if width > 2 and count >= 0.8 * len(rows) and len(rows) * 2 > len(lines) and not most:
                return delimiter
            if count > most and count * 3 > len(rows):
                best, most = delimiter, count
    return best


def _guess_decimal(rows: list[list[str]], delimiter: str) -> str | None:
    """The decimal mark, if these rows tell it. If not, each column is read for it later."""
    cells = [cell for row in rows for cell in row]
    if delimiter == "," and decimal_mark(cell for cell in cells if "," not in cell) == ".":
        return "."
    # Over 20 numbers like 1.250 in every row are measurements, and not thousands.
    dotted = (sum("." in cell and is_number(cell) for cell in row) for row in rows)
    is_matrix = delimiter not in ",;" and all(count > 20 for count in dotted)
    return decimal_mark(cells) or ("." if is_matrix else None)
