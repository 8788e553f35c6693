"""Takes on disk, in the layout of Myo Data Capture: `STREAM-ID.csv`, and Flexor's own `note-ID.json` beside them."""

import re
from codecs import BOM_UTF8
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from instrument.errors import FlexorError
from instrument.takes.formats import read_foreign
from instrument.takes.formats.format import Told, Understood
from instrument.takes.log import read_log
from instrument.takes.sync import Sync
from instrument.takes.table import MAX_LINE, read_table
from instrument.takes.take import (
    EMG,
    IMU_COLUMNS,
    MAX_CHANNELS,
    MAX_RATE,
    MAX_VALUE,
    MIN_RATE,
    MYO_EMG_RATE,
    MYO_IMU_RATE,
    STREAMS,
    Array,
    Layout,
    Stream,
    Take,
    is_near,
    measured_rate,
    on_sample_clock,
)

TakeFiles: TypeAlias = Mapping[str, Path]  # by kind: a stream, NOTE, and so on

NOTE = "note"
MICROSECONDS = 1e6
MAX_SLIP_SECONDS = 1.0  # how far timestamps may run backwards, or a stream lie outside its take
LOG, INPUT = "commands", "input"
_KINDS = {"csv": (*STREAMS, LOG, "events"), "json": (NOTE,), "wav": (INPUT, "output"), "mid": ("midi",)}
_FILE_NAME = re.compile("|".join(rf"({'|'.join(kinds)})-(.+)\.{end}" for end, kinds in _KINDS.items()), re.IGNORECASE)


class TakeNote(BaseModel):
    """What a take's CSV files cannot say. Without a note, a take is a Myo's."""

    format: Literal[1] = 1
    emg_rate: float = Field(MYO_EMG_RATE, ge=MIN_RATE, le=MAX_RATE)
    imu_rate: float = Field(MYO_IMU_RATE, ge=MIN_RATE, le=MAX_RATE)
    rectified: bool | None = None
    simulated: bool = False
    band: str | None = None
    sync: Sync | None = None

    def rate(self, stream: str) -> float:
        return self.emg_rate if stream == EMG else self.imu_rate


def is_take_file(path: Path) -> bool:
    """A name such as output-1.wav is part of a take only beside that take's streams."""
    if not (named := _FILE_NAME.fullmatch(path.name)):
        return False
    kind, take_id = (part.lower() for part in named.groups() if part)
    return kind in (*STREAMS, NOTE) or take_id in takes_in(path.parent)


def note_for(layout: Layout, **fields: object) -> TakeNote:
    return TakeNote.model_validate({_rate_key(layout): layout.rate, "rectified": layout.rectified or None, **fields})


def takes_in(folder: Path) -> dict[str, TakeFiles]:
    """The files of each take in a folder, by its ID."""
    takes: dict[str, dict[str, Path]] = {}
    for path in sorted(folder.iterdir()):
        if (named := _FILE_NAME.fullmatch(path.name)) and not path.is_dir():
            kind, take_id = filter(None, named.groups())
            takes.setdefault(take_id.lower(), {})[kind.lower()] = path
    return {take_id: files for take_id, files in takes.items() if files.keys() & STREAMS}


def files_of(path: Path) -> TakeFiles:
    """Naming one file names the take. A file in another program's format has none: it stands alone."""
    if not path.is_file():
        raise FlexorError(f"There is no take at {path}. Name one of a take's files, such as emg-1.csv.")
    for files in takes_in(path.parent).values():
        if any(path.samefile(file) for file in files.values()):
            return {} if EMG in files and path.samefile(files[EMG]) and _lacks_timestamps(path) else files
    return {}


def _lacks_timestamps(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(MAX_LINE).removeprefix(BOM_UTF8).strip()
    return bool(head) and not re.search(rb"(?i)time[\W_]*stamp", head)


def is_simulated(path: Path) -> bool:
    files = files_of(path)
    return NOTE in files and read_note(files[NOTE]).simulated


def read_take(path: Path | str) -> Take:
    """Read the take to which a file belongs, in any format."""
    return understand(Path(path), Told()).take


def understand(path: Path, told: Told) -> Understood:
    if not (files := files_of(path)):
        return read_foreign(path, told)
    take = read_files(files, told.rate)
    return Understood(take, "Myo Data Capture", "counts")


def read_files(files: TakeFiles, rate: float | None = None) -> Take:
    """`rate` is that of the take's clock, where no note states it."""
    note = read_note(files[NOTE]) if NOTE in files else TakeNote()
    tables = {name: read_table(files[name], "timestamp", partial(_columns, name)) for name in STREAMS if name in files}
    remarks = [remark for table in tables.values() for remark in table.remarks]
    stamped = {name: Stream(rows[:, 0] / MICROSECONDS, rows[:, 1:]) for name, (rows, _) in tables.items() if len(rows)}
    if not stamped:
        raise FlexorError(f"The take {files[next(iter(tables))]} is empty. Record it again, or delete it.")
    remarks += [f"{files[name]} is empty, and is left out." for name in tables if name not in stamped]
    clock = next(iter(stamped))
    if rate and (key := "emg_rate" if clock == EMG else "imu_rate") not in note.model_fields_set:
        note = note.model_copy(update={key: rate})
    channels = stamped[EMG].values.shape[1] if clock == EMG else 0
    layout = Layout(clock, note.rate(clock), channels, bool(channels and note.rectified))
    if layout.channels > MAX_CHANNELS:
        raise FlexorError(f"{files[EMG]} has {layout.channels} channels, over the limit of {MAX_CHANNELS}.")
    if absurd := [name for name, stream in stamped.items() if np.abs(stream.values).max() > MAX_VALUE]:
        raise FlexorError(f"{files[absurd[0]]} has values beyond {MAX_VALUE:g}, which no sensor gives. Correct them.")
    rounded = [name for name, stream in stamped.items() if _is_rounded(stream.seconds, note.rate(name))]
    # A capture's streams start up to 170 ms apart, but they stop together.
    end = max((stream.seconds[-1] for name, stream in stamped.items() if name not in rounded), default=0.0)
    for name in rounded:
        values = stamped[name].values
        stamped[name] = Stream(end - np.arange(len(values))[::-1] / note.rate(name), values)
        remarks.append(
            f"{files[name]}: the timestamps are rounded, so its clock was rebuilt at {note.rate(name):g} Hz."
        )
    for name, stream in stamped.items():
        _check_times(files[name], stream.seconds, stamped[clock].seconds)
    if _rate_key(layout) not in note.model_fields_set:
        _check_rate(files[clock], stamped[clock].seconds, layout)
    if note.sync and not note.sync.suits(layout.channels):
        raise FlexorError(f"{files[NOTE]}: its sync is not for {layout}. Correct it, or remove the sync.")
    take = replace(on_sample_clock(str(files[clock]), layout, stamped, remarks), sync=note.sync)
    ticks, log = np.maximum.accumulate(stamped[clock].seconds), read_log(files[LOG]) if LOG in files else []
    if INPUT in files:
        began = min(*(stream.seconds[0] for stream in stamped.values()), *(at for at, _ in log[:1]), ticks[0])
        take = replace(take, input=files[INPUT], arrivals=ticks - began)
    return replace(take, log=tuple((float(ticks.searchsorted(at)) / layout.rate, entry) for at, entry in log))


def write_take(take: Take, folder: Path, take_id: str, *, simulated: bool = False) -> Path:
    """Returns a file that names the take. An existing take is never overwritten."""
    folder.mkdir(parents=True, exist_ok=True)
    if take_id.lower() in takes_in(folder):
        raise FlexorError(f"{folder} already has a take {take_id!r}. Choose another ID.")
    note = note_for(take.layout, simulated=simulated, sync=take.sync)
    (folder / f"{NOTE}-{take_id}.json").write_text(note.model_dump_json(indent=2, exclude_none=True), encoding="utf-8")
    for name, (seconds, values) in take.streams.items():
        np.savetxt(
            folder / f"{name}-{take_id}.csv",
            np.column_stack([np.round(seconds * MICROSECONDS), values]),
            fmt=["%d"] + ["%.9g"] * values.shape[1],
            delimiter=",",
            header=header(name, values.shape[1]),
            comments="",
        )
    return folder / f"{take.layout.clock}-{take_id}.csv"


def header(stream: str, columns: int) -> str:
    return ",".join(["timestamp", *(IMU_COLUMNS.get(stream) or _channel_names(columns))])


def _channel_names(count: int) -> list[str]:
    return [f"{EMG}{number}" for number in range(1, count + 1)]


def _columns(stream: str, names: Sequence[str]) -> Sequence[str]:
    return IMU_COLUMNS.get(stream) or _channel_names(sum(bool(re.fullmatch(r"emg\d+", name)) for name in names) or 1)


def _rate_key(layout: Layout) -> str:
    return "emg_rate" if layout.channels else "imu_rate"


def read_note(path: Path) -> TakeNote:
    try:
        return TakeNote.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["loc"] == ("format",):
            raise FlexorError(f"{path} comes from a newer Flexor. Upgrade Flexor to open it.") from None
        where = "".join(f"{key}: " for key in problem["loc"])
        raise FlexorError(
            f"{path}: {where}{problem['msg']}. Correct it, or delete it if the take is a Myo's."
        ) from None


def _is_rounded(seconds: Array, rate: float) -> bool:
    """Spreadsheets keep six digits of a timestamp. Bursts share timestamps too, but for a fraction of a second."""
    times = np.unique(seconds)
    return len(seconds) / len(times) > rate / 4 and (len(times) == 1 or float(np.median(np.diff(times))) > 0.25)


def _check_times(path: Path, seconds: Array, ticks: Array) -> None:
    latest = np.maximum.accumulate(seconds)
    if len(backwards := latest[latest - seconds > MAX_SLIP_SECONDS]):
        raise FlexorError(
            f"{path}: the timestamps run backwards after {backwards[0] * MICROSECONDS:.0f}. "
            "Correct that line, or put the rows back in the order in which they were recorded."
        )
    if max(seconds[0] - ticks[-1], ticks[0] - seconds[-1]) > MAX_SLIP_SECONDS:
        raise FlexorError(
            f"{path} was not recorded at the same time as the rest of its take. "
            "Give it another ID, or give all the take's timestamps in microseconds on one clock."
        )


def _check_rate(path: Path, seconds: Array, layout: Layout) -> None:
    """Short takes pass, because a few bursts say little about a rate."""
    if len(seconds) < layout.rate:
        return
    if not is_near(measured := measured_rate(seconds, layout.rows(0.5)), layout.rate):
        key = _rate_key(layout)
        raise FlexorError(
            f"{path}: its timestamps, read as microseconds, give {measured:.4g} Hz where a Myo gives {layout.rate:g}. "
            f'State the true rate beside it in {NOTE}-{path.stem.partition("-")[2]}.json, as {{"{key}": RATE}}, '
            "or give it to flexor import with --rate."
        )
