"""`fuse-cast-translate`, after GE's cast_translate_pass.cc."""

from collections.abc import Iterator
from typing import ClassVar

from msgspec import Struct

from passlens.engine import Rewriter, Step, option, register
from passlens.engine.driver import Driver, NodePass
from passlens.engine.step import Reason
from passlens.ir import Graph, Node, Port
from passlens.ir.dtypes import holds_exactly
from passlens.ir.order import predecessors
from passlens.ir.type_numbers import GE_TYPE_NUMBERS
from passlens.ops import definition_of
from passlens.transforms.ge import reasons
from passlens.transforms.support.merging import is_cast, retyped
from passlens.transforms.support.reasons import unknown_dtype
from passlens.transforms.support.rewiring import redirect_all


class _Fusion(Struct, frozen=True):
    """A Cast with the equal Translates that read it, or a Translate with its equal Casts."""

    casts: list[Node]
    translates: list[Node]
    cast_first: bool

    @property
    def ports(self) -> tuple[Port, Port]:
        """The input and the output of the Translate once it has absorbed the Cast."""
        source, result = self.translates[0].ports
        before, after = self.casts[0].ports
        if self.cast_first:
            return retyped(source, before), result
        return source, retyped(result, after)

    @property
    def is_what_if(self) -> bool:
        return definition_of(self.translates[0]).name != "Translate"


@register
class FuseCastTranslate(NodePass):
    """Let a Translate absorb the Cast before or after it, where the target supports the result."""

    name: ClassVar[str] = "fuse-cast-translate"
    transdata: bool = option(
        False, "A what-if: treat TransData as Translate. The real compiler never does."
    )

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        if any(map(self._translates, rewriter.graph)):
            yield from super().run(rewriter)
        else:
            # The usual case: nothing can fuse, so the reasons are found without the driver.
            for node in rewriter.graph:
                self._match(rewriter, node)

    def visit(self, node: Node, driver: Driver) -> Iterator[Step]:
        rewriter = driver.rewriter
        if (fusion := self._match(rewriter, node)) and _is_supported(rewriter, node, fusion):
            if len(fusion.translates) > 1:
                yield _merge_translates(rewriter, fusion)
            yield _absorb_casts(driver, fusion)

    def _translates(self, node: Node) -> bool:
        name = definition_of(node).name
        return name == "Translate" or (self.transdata and name == "TransData")

    def _match(self, rewriter: Rewriter, node: Node) -> _Fusion | None:
        if not (cast_first := is_cast(node)) and not self._translates(node):
            return None
        readers = rewriter.graph.consumers(node)
        is_partner = self._translates if cast_first else is_cast
        partner = next(filter(is_partner, readers), None)
        if partner is None:
            if cast_first and any(definition_of(each).name == "TransData" for each in readers):
                rewriter.decline(node, reasons.not_translate(node=node.name))
        elif other := next((each for each in readers if not is_partner(each)), None):
            rewriter.decline(node, reasons.other_reader(node=node.name, reader=other.name))
        elif obstacle := _obstacle(rewriter.graph, node, readers):
            rewriter.decline(node, obstacle)
        elif cast_first:
            return _Fusion([node], readers, cast_first)
        else:
            return _Fusion(readers, [node], cast_first)
        return None


def _obstacle(graph: Graph, node: Node, readers: list[Node]) -> Reason | None:
    """What keeps the node from fusing with its readers."""
    for each in (node, *readers):
        if len(each.inputs) != 1 or len(each.outputs) != 1:
            return reasons.not_unary(node=each.name)
        if any(port.physical.dtype not in GE_TYPE_NUMBERS for port in each.ports):
            return unknown_dtype(node=each.name)
        if each.owner != node.owner:
            return reasons.other_graph(node=node.name, reader=each.name)
    first = _signature(readers[0])
    if other := next((each for each in readers if _signature(each) != first), None):
        return reasons.unequal_readers(reader=readers[0].name, other=other.name)
    if is_cast(node) and _would_close_a_cycle(graph, readers):
        return reasons.ordered_readers(node=node.name)
    return None


def _signature(node: Node) -> tuple[object, ...]:
    attrs = {key: value for key, value in node.attrs.items() if not key.startswith("_datadump")}
    attrs.pop("original_type", None)
    return definition_of(node).name, attrs, [(port.shape, port.physical) for port in node.ports]


def _would_close_a_cycle(graph: Graph, siblings: list[Node]) -> bool:
    """Whether one of them runs after some third node that depends on another."""
    ids = {each.id for each in siblings}
    pending = [other for each in siblings for other in each.after if other not in ids]
    seen = set(pending)
    while pending and len(ids) > 1:
        earlier = set(predecessors(graph[pending.pop()])) - seen
        if earlier & ids:
            return True
        seen |= earlier
        pending += earlier
    return False


def _is_supported(rewriter: Rewriter, node: Node, fusion: _Fusion) -> bool:
    if rewriter.target.converts("Translate", *fusion.ports):
        return True
    source, result = (port.physical.dtype for port in fusion.ports)
    why = reasons.unsupported(
        chip=rewriter.target.name, source=source, target=result, what_if=fusion.is_what_if
    )
    rewriter.decline(node, why)
    return False


def _merge_translates(rewriter: Rewriter, fusion: _Fusion) -> Step:
    kept, *others = fusion.translates
    redirect_all(rewriter, {other.out(): kept.out() for other in others})
    for other in others:
        rewriter.replace(other, kept)
    why = reasons.merge_translates(
        cast=fusion.casts[0].name,
        kept=kept.name,
        count=len(fusion.translates),
        what_if=fusion.is_what_if,
    )
    return rewriter.commit(kept, why)


def _absorb_casts(driver: Driver, fusion: _Fusion) -> Step:
    rewriter, translate, cast = driver.rewriter, fusion.translates[0], fusion.casts[0]
    first, last = (str(port.physical.dtype) for port in fusion.ports)
    between = str(cast.ports[fusion.cast_first].physical.dtype)
    rewriter.set_input(translate, 0, port=fusion.ports[0])
    rewriter.set_output(translate, 0, fusion.ports[1])
    if fusion.cast_first:
        rewriter.set_attrs(translate, input_datatype=GE_TYPE_NUMBERS[first])
    else:
        rewriter.set_attrs(translate, output_datatype=GE_TYPE_NUMBERS[last])
        unordered = (each for each in fusion.casts if not each.after)
        redirect_all(rewriter, {each.out(): translate.out() for each in unordered})
    for each in fusion.casts:
        driver.isolate_and_delete(each)
    is_exact = between == last or holds_exactly(first, between)
    if not is_exact:
        message = f"With {cast.name} fused, {first} values are no longer rounded to {between}."
        rewriter.warn(translate, "lossy-cast-removed", message)
    absorb = reasons.absorb_input_cast if fusion.cast_first else reasons.absorb_output_cast
    why = absorb(
        node=translate.name,
        cast=cast.name,
        count=len(fusion.casts),
        source=first,
        target=last,
        what_if=fusion.is_what_if,
    )
    return rewriter.commit(translate, why, exactness="exact" if is_exact else "precision-changing")
