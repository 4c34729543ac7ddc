"""The option `atc`: from a user's atc command line and its files to the settings of a run."""

from passlens.options.atc.applying import atc_after, atc_options_of, with_atc, with_recorded_flags
from passlens.options.atc.names import NameCheck
from passlens.options.atc.warnings import atc_warnings

__all__ = [
    "NameCheck",
    "atc_after",
    "atc_options_of",
    "atc_warnings",
    "with_atc",
    "with_recorded_flags",
]
