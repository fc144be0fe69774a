"""Write a directory of files so that a failure leaves the destination unchanged."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def get_staging_parent(directory: Path) -> Path:
    """Return the hidden directory in which `write_directory_atomically` stages the files of `directory`."""
    directory = directory.resolve()
    # An existing directory may be a mount point, or have a read-only parent.
    return (directory if directory.is_dir() else directory.parent) / f".{directory.name}.partial"


@contextmanager
def write_directory_atomically(directory: Path) -> Iterator[Path]:
    """Yield an empty staging directory whose files move to `directory` when the block succeeds.

    A new `directory` appears in one rename. In an existing one each file is replaced in one rename, and other files
    are retained. The staging directory has the name of `directory`. One that a killed process left is removed.

    Args:
        directory: the destination. Its parents are created, and a symbolic link is followed.

    Raises:
        OSError: if the destination is not writable.
    """
    directory = directory.resolve()
    staging_parent = get_staging_parent(directory)
    shutil.rmtree(staging_parent, ignore_errors=True)
    staging_directory = staging_parent / directory.name
    staging_directory.mkdir(parents=True)
    try:
        yield staging_directory
        if directory.is_dir():
            for path in sorted(staging_directory.iterdir()):
                path.replace(directory / path.name)
        else:
            staging_directory.rename(directory)
    finally:
        shutil.rmtree(staging_parent, ignore_errors=True)
