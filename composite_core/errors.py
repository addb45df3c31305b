"""Failures that a user can act on. Their messages are shown as they are, without a traceback."""


class CompositeError(Exception):
    """Says where, what, and what to do next."""


class InputError(CompositeError):
    """A file, name, phrase or setting that cannot be used."""


class StorageError(CompositeError):
    """A disk is full, or a folder may not be used."""


class ModelError(CompositeError):
    """A pretrained network could not be downloaded or built."""

    @classmethod
    def from_download(cls, name: str, cause: Exception) -> ModelError:
        return cls(
            f'The model "{name}" could not be loaded from huggingface.co ({type(cause).__name__}). '
            "It is downloaded once, and then works offline. Check the connection and try again."
        )
