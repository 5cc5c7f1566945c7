"""Errors whose message is meant for the user: each names the cause and what to change."""


class PeriscopeError(Exception):
    """Base of every error that Periscope raises on purpose."""


class InputError(PeriscopeError):
    """An argument, a setting or a path cannot be used."""


class UnreadableError(InputError):
    """One file cannot be read. The message is the reason, without the path."""


class EngineError(PeriscopeError):
    """The model cannot be reached, loaded or scored."""


class NoRoomError(EngineError):
    """The model does not fit the GPU's free memory at present."""
