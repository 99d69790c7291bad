"""Runs and analyses on other machines, through Dask distributed. It needs the `fleet` extra."""

from importlib.util import find_spec

from mirror.values.errors import CannotRunError

if not all(map(find_spec, ("distributed", "cryptography"))):
    raise CannotRunError(
        "A fleet needs Dask. Please install the `fleet` extra: "
        "run `pip install '.[fleet]'` in mirror's checkout."
    )
