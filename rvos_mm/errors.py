"""Errors that a user can mend. The commands print them without a traceback."""


class InputError(Exception):
    """Something given to the package cannot be used; the message says what and why."""


class ConfigError(InputError):
    """A config, an override or a work folder cannot be used."""


class DataError(InputError):
    """A dataset file, a video or an expression is missing or malformed."""


class CheckpointError(InputError):
    """Weights cannot be fetched or read, or do not fit the model."""


class OutputError(InputError):
    """A result cannot be written, or would replace a file."""


class TrainingError(InputError):
    """A run cannot go on."""


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    """Refuse a misspelt setting, which would otherwise pass for one of the others."""
    if value not in choices:
        raise ConfigError(f'{name}={value!r} is not one of {choices}.')
