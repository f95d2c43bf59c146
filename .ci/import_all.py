"""Imports every module of the installed Buddy, since the demo loads only some of them and of their libraries."""

import importlib
import pkgutil

import buddy

WINDOWS_ONLY = {"buddy.common.windows_job"}

names = [module.name for module in pkgutil.walk_packages(buddy.__path__, "buddy.")]
for name in names:
    if not (name.endswith(".__main__") or name in WINDOWS_ONLY):
        importlib.import_module(name)
print(f"Imported {len(names)} modules")
