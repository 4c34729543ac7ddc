"""The cheapest assignment, as an integer program for HiGHS."""

from itertools import accumulate
from math import gcd
from typing import NamedTuple

import numpy as np

from passlens.transforms.selection.optimum.problem import Assignment, Need, Problem


class Solution(NamedTuple):
    chosen: list[int]
    is_proven: bool
    """Whether the solver showed, within its work limit, that nothing is cheaper."""


def solve(problem: Problem, work_limit: int) -> Solution:
    """Find the cheapest assignment. It departs from the greedy one only where that saves bytes."""
    chosen, is_proven = problem.greedy, True
    solved: dict[Problem, Solution] = {}
    for variables, charges in problem.parts():
        part = problem.part(variables, charges)
        if part not in solved:
            solved[part] = _solve_part(part, work_limit)
        is_proven &= solved[part].is_proven
        for variable, option in zip(variables, solved[part].chosen, strict=True):
            chosen[variable] = option
    return Solution(chosen, is_proven)


def savings(problem: Problem, chosen: Assignment) -> list[tuple[list[int], int]]:
    """Each connected group of changed variables, and the bytes that it saves over greedy."""
    greedy, changed = problem.greedy, [at for at, option in enumerate(chosen) if option]
    return [
        (variables, sum([c.bytes * (c.is_due(greedy) - c.is_due(chosen)) for c in charges]))
        for variables, charges in problem.parts(changed)
    ]


def _solve_part(part: Problem, work_limit: int) -> Solution:
    if part.cost(part.greedy) == 0:
        return Solution(part.greedy, True)
    chosen, is_proven = _Program(part).solve(work_limit)
    for variables, saving in savings(part, chosen):
        if saving <= 0:
            for variable in variables:
                chosen[variable] = 0
    return Solution(chosen, is_proven)


class _Program:
    """A binary column per option, then a column per charge that is 1 when the charge is due.

    With two options per op this is a minimum cut, whose relaxation is already whole.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.firsts = [0, *accumulate(problem.sizes)]
        self.option_count = self.firsts[-1]
        unit = gcd(*(charge.bytes for charge in problem.charges))
        self.costs = [0] * self.option_count
        self.rows: list[tuple[dict[int, int], int, int]] = []
        for variable, size in enumerate(problem.sizes):
            self.rows.append((self._columns(Need(variable, frozenset(range(size)))), 1, 1))
        for charge in problem.charges:
            if len(charge.needs) == 1:
                for column in self._columns(charge.needs[0]):
                    self.costs[column] += charge.bytes // unit
                continue
            self.costs.append(charge.bytes // unit)
            given = self._columns(charge.producer) if charge.producer else {}
            for reader in charge.readers:
                row = self._columns(reader) | {len(self.costs) - 1: -1}
                for column in given:
                    row[column] = row.get(column, 0) + 1
                self.rows.append((row, -1, 1 if given else 0))

    def solve(self, work_limit: int) -> Solution:
        import highspy

        model = highspy.HighsLp()
        model.num_col_, model.num_row_ = len(self.costs), len(self.rows)
        model.col_cost_ = np.array(self.costs, np.float64)
        model.col_lower_, model.col_upper_ = [0.0] * len(self.costs), [1.0] * len(self.costs)
        model.row_lower_ = [low for _, low, _ in self.rows]
        model.row_upper_ = [high for _, _, high in self.rows]
        matrix = model.a_matrix_
        matrix.format_ = highspy.MatrixFormat.kRowwise
        matrix.start_ = [0, *accumulate(len(row) for row, _, _ in self.rows)]
        matrix.index_ = [column for row, _, _ in self.rows for column in row]
        matrix.value_ = [value for row, _, _ in self.rows for value in row.values()]
        solver = highspy.Highs()  # type: ignore[no-untyped-call]
        # Limits count work and not seconds, so that every machine gives the same trace.
        iterations = min(work_limit * len(self.rows), 2**31 - 1)
        limits = {"mip_max_nodes": work_limit, "simplex_iteration_limit": iterations}
        for key, value in {"output_flag": False, "mip_rel_gap": 0.0, **limits}.items():
            solver.setOptionValue(key, value)
        solver.passModel(model)
        solver.run()
        values = solver.getSolution().col_value[: self.option_count]
        if any(1e-6 < value < 1 - 1e-6 for value in values):
            whole = np.full(self.option_count, int(highspy.HighsVarType.kInteger), np.uint8)
            solver.changeColsIntegrality(self.option_count, list(range(self.option_count)), whole)
            solver.run()
        if not solver.getSolution().value_valid:
            return Solution(self.problem.greedy, False)
        values = solver.getSolution().col_value
        spans = zip(self.firsts, self.firsts[1:], strict=False)
        chosen = [max(range(low, high), key=values.__getitem__) - low for low, high in spans]
        return Solution(chosen, solver.getModelStatus() == highspy.HighsModelStatus.kOptimal)

    def _columns(self, need: Need) -> dict[int, int]:
        return {self.firsts[need.variable] + option: 1 for option in sorted(need.options)}
