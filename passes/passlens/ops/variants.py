"""Ops that work like another op, but have rows of their own in the kernel tables.

Each takes over the family, traits, operand roles and rules of its model, except for those that
it states itself. All other definitions are complete when this module runs.
"""

from passlens.ops.definition import define

define("MatMulV2", like="MatMul", batched=None)
define("BatchMatMulV2", like="BatchMatMul")
define("SqueezeV2", like="Squeeze")
define("UnsqueezeV2", like="Unsqueeze")
