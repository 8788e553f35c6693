"""The `flexor` command. Each command imports what it needs when it runs, so that help is instant."""

import os
import signal
import sys

import typer

from instrument.cli import demo, play, record, render
from instrument.errors import FlexorError

app = typer.Typer(
    help="Muscle and motion gestures from an armband become sound and MIDI. Start with: flexor demo",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (demo.demo, play.play, record.record, render.render):
    app.command()(command)


def main() -> None:
    # A pool of threads gains nothing on matrices this small, and would take the audio's core. Children inherit this.
    for library in ("OPENBLAS", "OMP", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are removed and notes released
    try:
        app()
    except FlexorError as error:
        sys.exit(f"flexor: {error}")
    except OSError as error:
        sys.exit(f"flexor: {error.filename or 'A file'}: {error.strerror or error}. Check permissions and free space.")
