"""Exceptions for errors that the caller can correct."""


class CallerError(Exception):
    """Base class of this package's exceptions.

    Args:
        message: the cause, with the offending value.
        parameter: the parameter that resolves the error, from which the command line derives a flag hint.
    """

    def __init__(self, message: str, parameter: str | None = None) -> None:
        super().__init__(message)
        self.parameter = parameter


class InputError(CallerError, ValueError):
    """An input, data set or recipe is invalid."""


class OutputExistsError(InputError):
    """Writing the output would overwrite other content."""


class ModelNotFoundError(CallerError, OSError):
    """A model is neither on disk nor available for download."""
