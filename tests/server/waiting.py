"""A plug-in for the test servers: a run that holds its worker, and costs no CPU."""

import threading

from passlens import Pass, register
from passlens.progress import doing


@register
class Wait(Pass):
    """Never finish."""

    name = "wait"

    def run(self, rewriter):
        with doing("waiting"):
            threading.Event().wait()
        yield from ()


@register
class WaitInWhatIfs(Wait):
    """Never finish with atc flags, such as those that `explain` tries."""

    name = "wait-in-what-ifs"

    def run(self, rewriter):
        if rewriter.settings.atc.words:
            yield from super().run(rewriter)
