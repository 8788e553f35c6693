"""The `flexor` command. Each command imports what it needs when it runs, so that help is instant."""

import io
import os
import signal
import sys

import typer

from instrument.cli import (
    analyse,
    audition,
    check,
    compare,
    demo,
    devices,
    doctor,
    identify,
    import_,
    patches,
    play,
    presets,
    record,
    render,
    screen,
    settings,
    shape,
    simulate,
    study,
    teach,
    tune,
    wekinator,
    wiggle,
)
from instrument.errors import FlexorError

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
app.callback(invoke_without_command=True)(screen.alone)
for command in (
    demo.demo,
    teach.teach,
    check.check,
    play.play,
    record.record,
    render.render,
    audition.audition,
    study.study,
    compare.compare,
    identify.identify,
    analyse.analyse,
    simulate.simulate,
    wiggle.wiggle,
    patches.patches,
    devices.devices,
    doctor.doctor,
    shape.shape,
    tune.tune,
    settings.settings,
):
    # A value such as -6 is no option.
    app.command(context_settings={"ignore_unknown_options": command is settings.settings})(command)
app.command("import")(import_.import_)
app.add_typer(presets.app)
app.add_typer(wekinator.app)


def main() -> None:
    # A pool of threads gains nothing on matrices this small, and would take the audio's core. Children inherit this.
    for library in ("OPENBLAS", "OMP", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows would write a pipe or a file in a code page with no arrows
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are removed and notes released
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup is respected
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(1)
    except FlexorError as error:
        sys.exit(f"flexor: {error}")
    except OSError as error:
        sys.exit(f"flexor: {error.filename or 'A file'}: {error.strerror or error}. Check permissions and free space.")
