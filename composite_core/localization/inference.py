"""Max-product inference on a pairwise random field, in logarithms."""

from collections import deque
from collections.abc import Mapping, Sequence

import numpy as np

from composite_core.arrays import Floats

SWEEPS = 6
Pairwise = Mapping[tuple[int, int], Floats]


def best_assignment(unary: Sequence[Floats], pairwise: Pairwise) -> tuple[list[int], float]:
    """The state of each node that maximizes the sum of all potentials, and that sum.

    `pairwise[a, b]` is (states of a, states of b), with one entry for any two nodes. One sweep
    from the leaves is exact on a forest. With cycles, belief propagation sweeps to and fro, and the
    best assignment that it passes is returned. A sweep's cost is in step with the number of edges.
    """
    toward: list[dict[int, Floats]] = [{} for _ in unary]
    for (a, b), potential in pairwise.items():
        toward[a][b], toward[b][a] = potential, potential.T
    order, components = _breadth_first(toward)
    rank = {node: position for position, node in enumerate(order)}
    received: list[dict[int, Floats]] = [{} for _ in unary]

    def send(node: int, forward: bool) -> None:
        belief = unary[node] + sum(received[node].values())
        for other, potential in toward[node].items():
            if (rank[other] > rank[node]) == forward:
                own = belief - received[node].get(other, 0)
                message = (own[:, None] + potential).max(axis=0)
                received[other][node] = message - message.max()

    is_forest = len(pairwise) == len(unary) - components
    best: tuple[list[int], float] = ([], -np.inf)
    for sweep in range(1 if is_forest else SWEEPS):
        for node in order if sweep else ():
            send(node, forward=True)
        for node in reversed(order):
            send(node, forward=False)
        states = [0] * len(unary)
        for node in order:
            evidence = (
                potential[:, states[other]] if rank[other] < rank[node] else received[node][other]
                for other, potential in toward[node].items()
            )
            states[node] = int(np.argmax(unary[node] + sum(evidence)))
        total = sum(float(scores[state]) for scores, state in zip(unary, states, strict=True))
        total += sum(float(scores[states[a], states[b]]) for (a, b), scores in pairwise.items())
        if states == best[0]:
            break
        if total > best[1]:
            best = states, total
    return best


def _breadth_first(neighbours: Sequence[Mapping[int, Floats]]) -> tuple[list[int], int]:
    """The nodes, each after its parent, and the number of connected components."""
    order: dict[int, None] = {}
    components = 0
    for root in range(len(neighbours)):
        components += root not in order
        waiting = deque([root])
        while waiting:
            node = waiting.popleft()
            if node not in order:
                order[node] = None
                waiting.extend(neighbours[node])
    return list(order), components
