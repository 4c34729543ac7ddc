"""The flags that atc has, by what PassLens does with them."""

from collections.abc import Mapping
from typing import Literal

from passlens.engine.atc_words import Flags, bare_name

Effect = Literal["modelled", "no-effect", "not-modelled"]


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


OF_THE_CALL = ("model", "output", "framework")
"""They say what to compile and where to put it, so a run does not keep them."""

NAMES_A_FILE = _names(
    "insert_op_conf keep_dtype customize_dtypes modify_mixlist fusion_switch_file"
)
NAMES_AN_UNREAD_FILE = _names(
    "op_precision_mode op_debug_config compression_optimize_conf compress_weight_conf"
)
GEARS = ("dynamic_batch_size", "dynamic_image_size", "dynamic_dims")
SETS_SHAPES = ("input_shape", "input_shape_range", *GEARS)

_MODELLED = frozenset(NAMES_A_FILE + SETS_SHAPES) | set(
    _names(
        """soc_version precision_mode precision_mode_v2 input_format input_fp16_nodes
        is_input_adjust_hw_layout out_nodes output_type is_output_adjust_hw_layout
        enable_small_channel optimization_switch oo_level"""
    )
)
_NO_EFFECT = frozenset(OF_THE_CALL) | set(
    _names(
        """weight mode om json log help check check_report dump_mode display_model_info debug_dir
        op_debug_level op_debug_config op_compiler_cache_dir op_compiler_cache_mode status_check
        export_compile_stat save_original_model op_select_implmode optypelist_for_implmode
        op_precision_mode allow_hf32 deterministic deterministic_level aicore_num virtual_type
        disable_reuse_memory enable_single_stream ac_parallel_enable multi_stream_parallel_mode
        tiling_schedule_optimize topo_sorting_mode atomic_clean_policy external_weight
        host_env_os host_env_cpu op_bank_path auto_tune_mode shape_generalized_build_mode
        enable_attr_compression"""
    )
)


def effect_of(flag: str) -> Effect:
    """Say whether a flag is modelled, cannot move a conversion, or may move one unseen."""
    if flag in _MODELLED:
        return "modelled"
    return "no-effect" if flag in _NO_EFFECT else "not-modelled"


def without_paths(flags: Mapping[str, str]) -> Flags:
    """The flags that a run keeps. No folder is left in them, and no two files share a name."""
    kept: Flags = {}
    paths: dict[str, str] = {}
    for flag, value in flags.items():
        if flag in OF_THE_CALL or not value:
            continue
        if flag in NAMES_A_FILE:
            name = bare_name(value) or flag
            kept[flag] = name if paths.setdefault(name, value) == value else f"{flag}_{name}"
        else:
            kept[flag] = value if flag in _MODELLED else bare_name(value) or "."
    return kept
