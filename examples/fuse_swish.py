"""A fusion of your own: x * Sigmoid(x) becomes one Swish."""

from passlens import Fusion, Match, Pattern, Rewriter, Step, register


@register
class FuseSwish(Fusion):
    """Fuse x * Sigmoid(x) into Swish."""

    name = "fuse-swish"
    pattern = Pattern("Mul", "x", Pattern("Sigmoid", "x")).where(
        "works on float32", lambda match: match.port("x").dtype == "float32"
    )

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step:
        swish = match.fuse(rewriter, "Swish", ["x"])
        why = f"{swish.name} multiplies a tensor by its own sigmoid."
        return rewriter.commit(swish, "swish", why, exactness="reassociating")
