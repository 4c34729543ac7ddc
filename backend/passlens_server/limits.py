"""Bounds on what a client may ask of the service, besides those of `passlens.limits`."""

import passlens.limits
from passlens.limits import Limit

UPLOAD_BYTES = Limit("UPLOAD_BYTES", 4 << 30, "bytes in an upload")
UPLOAD_FILES = Limit("UPLOAD_FILES", 50_000, "files in an upload")
REQUEST_BYTES = Limit("REQUEST_BYTES", 4 << 20, "bytes in a request")
RUN_STEPS = Limit("RUN_STEPS", 20_000_000, "steps in a run")
RUN_SECONDS = Limit("RUN_SECONDS", 3600, "seconds of work")
RUN_MEMORY = Limit("RUN_MEMORY", 16 << 30, "bytes of memory")
PLUGIN_SECONDS = Limit("PLUGIN_SECONDS", 60, "seconds to load the plug-ins")
QUEUE = Limit("QUEUE", 1000, "runs in the queue")

ALL = [
    limit
    for limit in (*vars(passlens.limits).values(), *globals().values())
    if isinstance(limit, Limit)
]
