"""The one error that users see."""


class FlexorError(Exception):
    """A problem that the user can fix. Its message names the cause and the fix, and is shown without a traceback."""


class NoSoundDevice(FlexorError):
    """There is nothing to play through."""
