"""The machinery that runs passes and records what they do."""

from passlens.engine.fix import Fix
from passlens.engine.fusion import Fusion
from passlens.engine.match import Match
from passlens.engine.passes import Pass, option, register
from passlens.engine.patterns import Pattern
from passlens.engine.reasons import reason
from passlens.engine.rewriter import PassError, Rewriter
from passlens.engine.roles import Role
from passlens.engine.step import Decline, Edit, Reason, Step

__all__ = [
    "Decline",
    "Edit",
    "Fix",
    "Fusion",
    "Match",
    "Pass",
    "PassError",
    "Pattern",
    "Reason",
    "Rewriter",
    "Role",
    "Step",
    "option",
    "reason",
    "register",
]
