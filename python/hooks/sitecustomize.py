"""Under `lanecount run --jit`, hooks each kernel compiler as the program imports it.

Every Python that the program starts runs this, so it does little, and adds no hook to an old one.
"""

import os
import sys
from importlib import machinery, util
from types import CodeType

HERE = os.path.dirname(os.path.realpath(__file__))


class Unlisted(machinery.SourceFileLoader):
    """Gives code a name in angle brackets, which keeps it out of the user's coverage report."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), f"<{fullname}>", "exec", dont_inherit=True)


# It runs long after this file has, and so could be listed itself.
if sys.hexversion >= 0x03080000:
    Unlisted.get_code.__code__ = Unlisted.get_code.__code__.replace(co_filename="<lanecount>")


def load(spec: machinery.ModuleSpec) -> None:
    assert spec.loader
    module = sys.modules[spec.name] = util.module_from_spec(spec)
    spec.loader.exec_module(module)


if sys.hexversion >= 0x030A0000:
    package = os.path.join(HERE, "lanecount_hooks")
    sys.path_importer_cache[package] = machinery.FileFinder(package, (Unlisted, [".py"]))
    hooks = machinery.FileFinder(HERE, (Unlisted, [".py"])).find_spec("lanecount_hooks")
    assert hooks
    load(hooks)
    sys.modules[hooks.name].install()

# This file hides the installation's own.
others = [folder for folder in sys.path if os.path.realpath(folder) != HERE]
hidden = machinery.PathFinder.find_spec("sitecustomize", others)
if hidden:
    load(hidden)
