"""A plug-in for the test servers: a run that holds its worker, and costs no CPU."""

import threading

from passlens import Pass, register


@register
class Wait(Pass):
    """Never finish."""

    name = "wait"

    def run(self, rewriter):
        threading.Event().wait()
        yield from ()
