"""A shortest path between Alice's two nodes, under Bob's weights. She alone gets it.

Alice's input is the start and then the end. Bob's is a weight for each edge, in the order of `Graph.edges`, which
`Dijkstra(20).graph.edges` lists. All but the outer edges' weights are sensitive. The output has a place for each node
of the graph: the path's nodes, and then `NO_NODE`.

`sensitive` is from 5 to 10,000. `entrances` is even, from 2 to the smaller of `nodes` and `sensitive`.
"""

import itertools
import json
import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from bench2pc.study import Seats, Stats, check_range, to_bits, to_numbers

from .graph import Graph
from .workload import Workload

NODE_BITS = 16
WEIGHT_BITS = 32
# Fills a path after its end.
NO_NODE = (1 << NODE_BITS) - 1
# Section 8.1: for each number of outer nodes, the sensitive ones and the entrances.
_PAPER = {20: (20, 12), 50: (20, 12), 100: (25, 22), 200: (50, 32), 250: (100, 42), 1000: (150, 52), 10000: (250, 62)}


def _search_ands(nodes: int, edges: int, width: int) -> int:
    """To find the least distance, pass the weights on, relax, and take one step of the path, for all nodes but one."""
    return (nodes - 1) * ((nodes - 1) * (2 * width + 3) + WEIGHT_BITS * edges + nodes * (3 * width + 4) + 4 * nodes)


@dataclass(frozen=True)
class Dijkstra(Workload):
    family = "dijkstra"
    seats = Seats(receivers=(0,))
    # The outer nodes, by which the paper names a size.
    nodes: int
    # By default, those of the paper's largest graph that has no more outer nodes, as far as they fit.
    sensitive: int | None = None
    entrances: int | None = None

    def __post_init__(self) -> None:
        check_range("nodes", self.nodes, 5, 20_000)
        graph = self.graph
        check_range("sensitive", graph.sensitive, 5, 10_000)
        check_range("entrances", graph.entrances, 2, min(graph.nodes, graph.sensitive))
        if graph.entrances % 2:
            raise ValueError("entrances must be even, so that every node can have four edges")

    @property
    def graph(self) -> Graph:
        sensitive, entrances = _PAPER[max((size for size in _PAPER if size <= self.nodes), default=20)]
        sensitive = min(sensitive, self.nodes) if self.sensitive is None else self.sensitive
        entrances = min(entrances, self.nodes, sensitive) // 2 * 2 if self.entrances is None else self.entrances
        return Graph(self.nodes, sensitive, entrances)

    def write(self, path: Path) -> None:
        path.write_text(json.dumps({"workload": self.family, **asdict(self.graph)}))

    def stats(self, path: Path) -> Stats:
        return self.uncounted([2 * NODE_BITS, WEIGHT_BITS * 2 * self.graph.size], NODE_BITS * self.graph.size)

    def and_gates(self, hybrid: bool) -> int:
        graph = self.graph
        width = WEIGHT_BITS + (graph.size + (graph.nodes if hybrid else 0) - 1).bit_length()
        if not hybrid:
            return 2 * (graph.nodes - 1) + _search_ands(graph.size, 2 * graph.size, width)
        choosing = graph.entrances * (3 * width - 2) + (graph.entrances - 1) * (2 * width + 1) + width
        return choosing + _search_ands(graph.sensitive, 2 * graph.sensitive - graph.entrances // 2, width)

    def draw(self, chance: random.Random) -> Sequence[str]:
        """Uniform weights, and an end whose path goes through the sensitive part once, so that all rounds matter."""
        graph = self.graph
        while True:
            weights, start = [chance.getrandbits(WEIGHT_BITS) for _ in graph.edges], chance.randrange(graph.nodes)
            tree = graph.search(weights, start)
            for end in chance.sample(range(graph.nodes), graph.nodes):
                if graph.visits(tree.path_to(end)) == 1:
                    return [to_bits([start, end], NODE_BITS), to_bits(weights, WEIGHT_BITS)]

    def evaluate(self, inputs: Sequence[str]) -> str:
        graph, (start, end), weights = self.graph, to_numbers(inputs[0], NODE_BITS), to_numbers(inputs[1], WEIGHT_BITS)
        for name, node in (("start", start), ("end", end)):
            if node >= graph.nodes:
                what = "is sensitive" if node < graph.size else "does not exist"
                raise ValueError(f"the {name} must be one of the nodes 0 to {graph.nodes - 1}, but node {node} {what}")
        tree = graph.search(weights, start)
        path = tree.path_to(end)
        if graph.distance_entering_once(weights, start, end) > tree.distances[end]:
            raise ValueError("every shortest path enters the sensitive part more than once, which the hybrid cannot do")
        return to_bits(path + [NO_NODE] * (graph.size - len(path)), NODE_BITS)

    def is_also_right(self, inputs: Sequence[str], output: str) -> bool:
        """Where paths tie, any is right that is as short as SciPy's, and has no node twice."""
        graph, (start, end), weights = self.graph, to_numbers(inputs[0], NODE_BITS), to_numbers(inputs[1], WEIGHT_BITS)
        nodes, arcs = to_numbers(output, NODE_BITS), graph.arcs(weights)
        path = nodes[: len(nodes) - nodes.count(NO_NODE)]
        steps = list(itertools.pairwise(path))
        return (
            path[:1] + path[-1:] == [start, end]
            and len(set(path)) == len(path)
            and all(step in arcs for step in steps)
            and sum(arcs[step] for step in steps) == graph.search(weights, start).distances[end]
        )
