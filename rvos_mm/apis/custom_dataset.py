"""Adding a video's results to a dataset in the ``custom`` layout, to correct and to train on."""

import csv
import hashlib
import io
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import chain, count
from os import PathLike
from pathlib import Path

import numpy as np
from filelock import FileLock
from tqdm import tqdm

from rvos_mm.errors import OutputError
from rvos_mm.files import fingerprint
from rvos_mm.masks.legend import Legend
from rvos_mm.masks.tracks import Segmentation
from rvos_mm.readers.custom import COLUMNS
from rvos_mm.readers.text_files import (
    Header,
    as_text_cell,
    expecting,
    from_text_cell,
    read_json,
    read_table,
    split_cells,
    table_header,
)
from rvos_mm.video import Footage, VideoLike, open_footage
from rvos_mm.video.finding import video_name
from rvos_mm.video.frames import save_image
from rvos_mm.video.names import composed, frame_numbers

from .label_maps import object_ids, paint_labels
from .saving import check_results
from .staging import Staging, check_not_inputs, check_writable, checksum, files_under, staging_in

SPLITS = ('train', 'val')
RECORDS = '.written'
TRAINED_PER_VALIDATED = 4

Row = list[str]


@dataclass(frozen=True)
class Record:
    """What was written for one video, by which the user's corrections can be told.

    Attributes:
        splits: The tables that got its ``rows``. A dataset's first video is in both.
        source: A fingerprint of the whole video.
        subject: A fingerprint of its name, the chosen frames and the sentences.
        files: The checksum of each frame and mask.
    """

    video_id: str
    splits: Sequence[str]
    source: str
    subject: str
    rows: list[Row]
    files: dict[str, str]


def add_to_dataset(
    video: VideoLike,
    results: Sequence[Segmentation],
    folder: str | PathLike[str],
    overwrite: bool = False,
    progress: bool = False,
) -> str:
    """Add the frames, the masks and the sentences to the dataset in ``folder``, which may be new.

    Args:
        video: What the inferencer was given. It is read again.
        overwrite: If the same frames and sentences were added before, replace their masks, unless
            someone has changed any of that video's files or rows.
        progress: Whether to show a bar.

    Returns:
        What was done, in words.
    """
    footage, dataset = open_footage(video), CustomDataset(Path(folder).expanduser())
    check_results(footage, results)
    name, source = video_name(Path(footage.name)), _fingerprint(footage.whole)
    frame_names = [footage.frame_name(position) for position in range(len(footage))]
    subject = _digest(name, frame_names, [each.text for each in results])
    with staging_in(dataset.root) as staging:
        siblings = [each for each in dataset.records() if each.source == source]
        earlier = next((each for each in siblings if each.subject == subject), None)
        if earlier and (kept := dataset.reason_to_keep(earlier, overwrite)):
            return kept
        video_id = earlier.video_id if earlier else dataset.free_id(name)
        # Two parts of one video must not be on both sides of the split.
        splits = dataset.splits_of(earlier or siblings[0]) if siblings else dataset.next_splits()
        rows = _write_video(staging.path, video_id, footage, results, progress)
        # Writing takes a while, in which a user may have edited a file.
        if earlier and (kept := dataset.reason_to_keep(earlier, overwrite)):
            return kept
        check_not_inputs(dataset.root, earlier.files if earlier else [], footage.paths)
        record = Record(video_id, splits, source, subject, rows, staging.checksums())
        with FileLock(dataset.root / RECORDS / 'lock'):  # another command may add rows too
            dataset.commit(staging, record, earlier)
    summary = f'It is in {" and ".join(str(dataset.table(x)) for x in splits)} as {video_id}.'
    if len(splits) > 1:
        summary += ' Until a second video is added, validation scores the training frames.'
    if any(objects == '0' for _, objects, _ in rows):
        summary += ' A sentence without a mask has 0 as its object; change that if you paint one.'
    return summary


class CustomDataset:
    """The tables of a dataset's folder, and the records of what was added to it."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def check(self) -> None:
        """Fail now, rather than after the model has run, if nothing could be added."""
        check_writable(self.root)
        self.records()

    def table(self, split: str) -> Path:
        return self.root / f'{split}.csv'

    def rows(self, split: str) -> list[Row]:
        return _read_rows(path) if (path := self.table(split)).exists() else []

    def records(self) -> list[Record]:
        """Those of the videos that are still in the dataset."""
        records, taken = [], self._taken_ids()
        for path in sorted((self.root / RECORDS).glob('[!.]*.json')):
            with expecting(path, 'the record of an added video'):
                records.append(Record(**read_json(path)))
        return [each for each in records if each.video_id.casefold() in taken]

    def free_id(self, name: str) -> str:
        names, taken = chain([name], (f'{name}-{n}' for n in count(2))), self._taken_ids()
        return next(each for each in names if each.casefold() not in taken)

    def next_splits(self) -> Sequence[str]:
        """The second video is for validation, and from then on one in five."""
        trained, validated = ({row[0] for row in self.rows(split)} for split in SPLITS)
        if not trained | validated:
            return SPLITS
        is_due = len(trained) > TRAINED_PER_VALIDATED * len(validated - trained)
        return ['val' if is_due else 'train']

    def splits_of(self, record: Record) -> Sequence[str]:
        """The user may have moved the video's rows."""
        return [split for split in SPLITS if self._rows_of(record, split)] or ['train']

    def reason_to_keep(self, record: Record, overwrite: bool) -> str | None:
        place = f'It is in {self.root} as {record.video_id}'
        if self._is_changed(record):
            return f'{place} with your changes, which are kept.'
        return None if overwrite else f'{place} already. --overwrite would replace its masks.'

    def commit(self, staging: Staging, record: Record, earlier: Record | None) -> None:
        written = [f'{RECORDS}/{record.video_id}.json']
        (staging.path / RECORDS).mkdir()
        (staging.path / written[0]).write_text(json.dumps(asdict(record)), encoding='utf-8')
        leaving = earlier.rows if earlier else self._stand_ins() if record.splits == ['val'] else []
        for table in map(self.table, record.splits if leaving != record.rows else ()):
            _write_table(staging.path / table.name, table, leaving, record.rows)
            written.append(table.name)
        replacing = [name for name in written if (self.root / name).exists()]
        staging.commit(replacing + (self._files_of(earlier) if earlier else []), written[-1])

    def _stand_ins(self) -> list[Row]:
        """The unchanged rows of a training video that was in val.csv for want of another."""
        return [
            row
            for record in self.records()
            if len(record.splits) > 1 and self._rows_of(record, 'train')
            if self._rows_of(record, 'val') == record.rows
            for row in record.rows
        ]

    def _taken_ids(self) -> set[str]:
        """In lower case, because some file systems ignore the case."""
        paths = [*self.root.glob('videos/*'), *self.root.glob('masks/*')]
        names = [
            name for path in paths for name in (path.name, path.stem if path.is_file() else '')
        ]
        names += [row[0] for split in SPLITS for row in self.rows(split)]
        return {composed(name).casefold() for name in names}

    def _rows_of(self, record: Record, split: str) -> list[Row]:
        return [row for row in self.rows(split) if composed(row[0]) == record.video_id]

    def _files_of(self, record: Record) -> list[str]:
        files = files_under(self.root, [f'{top}/{record.video_id}' for top in ('videos', 'masks')])
        return [name for name in files if not Path(name).name.startswith('.')]

    def _is_changed(self, record: Record) -> bool:
        tables = [rows for split in SPLITS if (rows := self._rows_of(record, split))]
        files = {name: checksum(self.root / name) for name in self._files_of(record)}
        return files != record.files or not tables or any(rows != record.rows for rows in tables)


def _write_video(
    root: Path, video_id: str, footage: Footage, results: Sequence[Segmentation], progress: bool
) -> list[Row]:
    """Write the frames and their label maps, and return the table's rows for them."""
    tracks = [each.masks for each in results]
    ids, painted = object_ids(tracks), np.zeros(256, dtype=bool)
    label_maps = paint_labels({id_: tracks[id_ - 1] for id_ in ids})
    frames = tqdm(footage, 'Writing the dataset', unit='frame', disable=not progress)
    for name, frame, labels in zip(_names(footage), frames, label_maps, strict=True):
        save_image(frame.pixels, root / 'videos' / video_id / f'{name}.jpg')
        save_image(Legend().paint(labels), root / 'masks' / video_id / f'{name}.png')
        painted[labels] = True
    return [
        [video_id, str(id_ if painted[id_] else 0), '\n'.join(sentence.strip().splitlines())]
        for id_, result in zip(ids, results, strict=True)
        for sentence in ([result.text] if isinstance(result.text, str) else result.text)
    ]


def _names(footage: Footage) -> list[str]:
    """The frames' own names if their numbers give their order, or else their positions."""
    names = [footage.frame_name(position) for position in range(len(footage))]
    numbers = list(frame_numbers(f'{name}.png' for name in names).values())
    if len(numbers) == len(names) and numbers == sorted(set(numbers)):
        return names
    return [f'{position:05}' for position in range(len(names))]


def _fingerprint(footage: Footage) -> str:
    frames = footage.read([0, len(footage) // 2, len(footage) - 1])
    return _digest(len(footage), hashlib.sha256(frames.data).hexdigest())


def _digest(*content: object) -> str:
    return fingerprint(json.dumps(content))


def _read_rows(table: Path) -> list[Row]:
    return [list(map(from_text_cell, cells)) for _, cells in read_table(table, COLUMNS)]


def _write_table(path: Path, table: Path, leaving: Sequence[Row], coming: Sequence[Row]) -> None:
    """Write ``table`` to ``path`` with some rows exchanged, and all its other bytes as they are."""
    header = table_header(table, COLUMNS) if table.exists() else Header(list(COLUMNS), ',', 1)
    content = table.read_bytes() if table.exists() else ','.join(COLUMNS).encode()
    if not content.endswith(b'\n'):
        content += b'\n'
    for row in leaving:
        content = _without(content, row, header)
    path.write_bytes(content + b''.join(_line(row, header) for row in coming))
    others = [row for row in _read_rows(table) if row not in leaving] if table.exists() else []
    if _read_rows(path) != [*others, *coming]:
        raise OutputError(
            f'The rows of {coming[0][0]} cannot be written to {table}. Save that file as a UTF-8 '
            'CSV without any row of that video, or choose another folder for the dataset.'
        )


def _without(content: bytes, row: Row, header: Header) -> bytes:
    """The row may be as we wrote it, or as a spreadsheet saved it again, with other quotes."""
    ours = _line(row, header)
    cells = split_cells(ours.decode(), header.separator)
    lines = content.splitlines(keepends=True)
    alike = (line for line in lines if split_cells(line.decode(), header.separator) == cells)
    if (same := next(alike, None)) is None:  # its sentence runs over several lines
        return content.replace(ours, b'', 1)
    lines.remove(same)
    return b''.join(lines)


def _line(row: Row, header: Header) -> bytes:
    """Every cell is quoted, because a spreadsheet may split at another separator than ours."""
    cells, line = dict(zip(COLUMNS, row, strict=True)), io.StringIO()
    writer = csv.writer(
        line, delimiter=header.separator, quoting=csv.QUOTE_ALL, lineterminator='\n'
    )
    writer.writerow(as_text_cell(cells.get(column, '')) for column in header.names)
    return line.getvalue().encode()
