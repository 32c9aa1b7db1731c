"""Order the anchors by the sentence's relation graph."""

from collections.abc import Callable
from itertools import groupby, islice, permutations, product

from dataset_scripts.pseudo_labels.sentence_graph import TARGET, VIEWER_RELATIONS, SentenceGraph

# The graph's anchors, in the order in which to find them.
Orderer = Callable[[SentenceGraph], list[int]]

MAX_OTHER_ORDERS = 23  # All of them for up to four anchors.


def order_by_graph(graph: SentenceGraph) -> list[int]:
    """Each anchor comes before the one that it helps to find, so those that bear directly on the target come last."""
    depths = _depths(graph)
    viewpoints = {other for link in graph.links if link.relation in VIEWER_RELATIONS for other in link.objects}
    viewpoints -= {other for link in graph.links if link.relation not in VIEWER_RELATIONS for other in link.objects}
    return sorted(graph.anchors, key=lambda thing: (-depths[thing], thing not in viewpoints, thing))


def other_orders(graph: SentenceGraph, order: list[int]) -> tuple[tuple[int, ...], ...]:
    """Permutations of the positions in `order` that only exchange neighbours equally far from the target."""
    depths = _depths(graph)
    levels = [list(level) for _, level in groupby(range(len(order)), key=lambda position: depths[order[position]])]
    shuffles = product(*(islice(permutations(level), MAX_OTHER_ORDERS + 1) for level in levels))
    return tuple(sum(shuffle, ()) for shuffle in islice(shuffles, 1, MAX_OTHER_ORDERS + 1))


def _depths(graph: SentenceGraph) -> dict[int, int]:
    """How many links lie between each thing and the target. What is not linked to it counts as farthest."""
    pairs = [(link.subject, other) for link in graph.links for other in link.objects]
    pairs += [pair[::-1] for pair in pairs]
    depths: dict[int, int] = {}
    frontier, depth = {TARGET}, 0
    while frontier:
        depths |= dict.fromkeys(frontier, depth)
        frontier = {other for thing, other in pairs if thing in frontier and other not in depths}
        depth += 1
    return dict.fromkeys(graph.anchors, depth) | depths
