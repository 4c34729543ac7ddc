"""The built-in passes, one per file.

Importing this package registers those that every pipeline uses. The others come when asked for.
"""

from passlens.engine.passes import import_passes, offer_passes

for _folder in ("common", "inference", "selection"):
    import_passes(f"{__name__}.{_folder}")
offer_passes(f"{__name__}.mindspore", f"{__name__}.ge", f"{__name__}.fixes")
