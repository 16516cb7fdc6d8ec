"""Finds the line of a plugin that an error is best told by."""

import re
from typing import Any

from lcscore.catalog import FAMILIES, LEARNERS
from lcscore.compiler import is_users
from lcscore.errors import InputError, PluginError
from lcscore.plugins.importer import blamed_on_plugins

# Stock code finds some faults only after a plugin's method has returned, and then names the method.
NAMES_A_METHOD = re.compile(r"(\w+) (must|gave) ")


def blamed(error: Exception, learner: str, family: str) -> Exception:
    """A run's error as a `PluginError`, if a plugin may have caused it."""
    suspects: list[Any] = list(filter(is_users, (LEARNERS[learner], FAMILIES[family])))
    if named := NAMES_A_METHOD.match(cause := str(error.__cause__ or error)):
        for cls in suspects:
            if is_users(function := getattr(getattr(cls, named[1], None), "function", None)):
                return PluginError.of(function, cause)
    try:
        with blamed_on_plugins():
            raise error
    except InputError as told:
        return told
    except Exception:
        if not suspects or not isinstance(error, IndexError | ValueError):
            return error
    places = " or ".join("{}, line {}".format(*cls.defined_at) for cls in suspects)
    return PluginError(f"{places}: {error}. NUMBA_DISABLE_JIT=1 shows the calls that led there")
