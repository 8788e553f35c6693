"""Where Flexor's own files live."""

from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent
# The wheel holds these folders inside the package; a checkout holds them beside it.
_SHIPPED = _PACKAGE if (_PACKAGE / "presets").is_dir() else _PACKAGE.parent
PATCHES = _SHIPPED / "patches"
PRESETS = _SHIPPED / "presets"


def cache_folder() -> Path:
    return platformdirs.user_cache_path("flexor", appauthor=False)
