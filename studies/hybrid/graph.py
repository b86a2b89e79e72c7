"""The public topology of `dijkstra`, and shortest paths in it from SciPy. `graph.rs` has the roles' own account."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

Edge = tuple[int, int]


@dataclass(frozen=True)
class Graph:
    """Nodes below `nodes` are outer ones, and the `sensitive` ones follow."""

    nodes: int
    sensitive: int
    entrances: int

    @property
    def size(self) -> int:
        return self.nodes + self.sensitive

    @cached_property
    def edges(self) -> list[Edge]:
        """In the order of their weights: between outer nodes, between sensitive nodes, and between the two."""

        def ring(first: int, count: int) -> list[Edge]:
            """Each node's edge to the next, and then its chord."""
            return [(first + i, first + (i + step) % count) for i in range(count) for step in (1, math.isqrt(count))]

        outer, inner, pairs = ring(0, self.nodes), ring(self.nodes, self.sensitive), self.entrances // 2
        cuts = [
            (outer[2 * (pair * self.nodes // pairs) + 1], inner[2 * (pair * self.sensitive // pairs)])
            for pair in range(pairs)
        ]
        gone = {edge for both in cuts for edge in both}
        joining = [(chord[end], edge[end]) for chord, edge in cuts for end in (0, 1)]
        return [edge for edge in outer + inner if edge not in gone] + joining

    def arcs(self, weights: Sequence[int]) -> dict[Edge, int]:
        """The weight of each edge, in both directions."""
        return {arc: weight for edge, weight in zip(self.edges, weights, strict=True) for arc in (edge, edge[::-1])}

    def search(self, weights: Sequence[int], start: int) -> "Tree":
        return _search(self.size, self.arcs(weights).items(), start)

    def distance_entering_once(self, weights: Sequence[int], start: int, end: int) -> float:
        """Of the paths that enter the sensitive part at most once. An exit leads to a second copy of the outer part."""
        arcs: list[tuple[Edge, int]] = []
        for (near, far), weight in self.arcs(weights).items():
            leaves = far < self.nodes <= near
            arcs.append(((near, far + self.size if leaves else far), weight))
            if max(near, far) < self.nodes:
                arcs.append(((near + self.size, far + self.size), weight))
        return min(_search(self.size + self.nodes, arcs, start).distances[end :: self.size])

    def visits(self, path: Sequence[int]) -> int:
        """How often a path enters the sensitive part."""
        return sum(near < self.nodes <= far for near, far in itertools.pairwise(path))


@dataclass(frozen=True)
class Tree:
    # Whole numbers below 2^53, so they are exact.
    distances: list[float]
    predecessors: list[int]

    def path_to(self, node: int) -> list[int]:
        path = [node]
        while (node := self.predecessors[node]) >= 0:
            path.append(node)
        return path[::-1]


def _search(size: int, arcs: Iterable[tuple[Edge, int]], start: int) -> Tree:
    from scipy.sparse import csgraph, csr_matrix

    ends, weights = zip(*arcs, strict=True)
    # A zero that is stored is an edge of weight 0.
    matrix = csr_matrix((weights, tuple(zip(*ends, strict=True))), shape=(size, size), dtype=float)
    distances, predecessors = csgraph.dijkstra(matrix, indices=start, return_predecessors=True)
    return Tree(distances.tolist(), predecessors.tolist())
