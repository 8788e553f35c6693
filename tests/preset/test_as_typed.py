import shutil
from pathlib import Path

import pytest

from instrument.cli.common import open_preset, open_presets
from instrument.errors import FlexorError
from instrument.preset.files import built_in_presets
from instrument.preset.music import parse_pitch

EXAMPLE = Path(__file__).parents[2] / "examples" / "low-tide"


@pytest.mark.parametrize("name", built_in_presets())
def test_a_windows_editor_changes_nothing(tmp_path, name):
    text, path = built_in_presets()[name].read_text(encoding="utf-8"), tmp_path / "Étude no 1.toml"
    path.write_text(text, encoding="utf-8")
    clean = open_preset(str(path))
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert open_preset(str(path)) == clean


@pytest.mark.parametrize("line", ["name = “Mine”", 'name = "Mine”', "name = „Mine“", "name = \u2018Mine\u2019"])
@pytest.mark.parametrize("end", ["", "\n"])
def test_curly_quotes_are_named(tmp_path, line, end):
    (path := tmp_path / "mine.toml").write_text(f"format = 1\n{line}{end}", encoding="utf-8")
    with pytest.raises(FlexorError, match=r"line 2 of .* curly quotes"):
        open_preset(str(path))


def test_a_piece_opens_in_a_folder_with_accents_and_spaces(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "Marée basse [été]")
    assert len(open_presets(str(folder / "piece.toml"), [folder / "patches"])) == 2


@pytest.mark.parametrize(
    "note", ["F#3", "f♯3", "F sharp 3", "F-sharp3", "Gb3", "G♭ 3", " g  flat\u00a03 ", "Ex3", "54"]
)
def test_notes_as_musicians_type_them(note):
    assert parse_pitch(note) == 54
