"""A scene graph in Graphviz's language."""

from composite_core.localization.graphs import Graph
from composite_core.plots import style

_NODE_COLOURS = ("#EEDD88", "#99DDFF", "#FFAABB", "#44BB99", "#BBCC33", "#EE8866", "#C8B4F0")
"""Pale, so that none is taken for a strategy's."""


def node_colour(position: int) -> str:
    """The same for an object in the graph and for its box in a photo."""
    return _NODE_COLOURS[position % len(_NODE_COLOURS)]


def graph_dot(graph: Graph, ink: str = "#1F2128") -> str:
    """Objects are boxes, with their attributes above their names. Relations are arrows."""
    font = f'fontname="sans-serif" fontsize=12 color="{style.NEUTRAL}"'
    lines = [
        'bgcolor="transparent" rankdir=LR nodesep=0.2 ranksep=0.25',
        f'node [shape=box style="rounded,filled" fontcolor="black" height=0.35 {font}]',
        f'edge [arrowsize=0.7 fontcolor="{ink}" {font}]',
    ]
    for position, (node, name) in enumerate(zip(graph.nodes, graph.names, strict=True)):
        label = _quoted(", ".join(node.attributes), name)
        lines.append(f'{position} [label={label} fillcolor="{node_colour(position)}"]')
    lines += [f"{e.subject} -> {e.target} [label={_quoted(e.predicate)}]" for e in graph.edges]
    return "digraph {\n" + "\n".join(lines) + "\n}"


def _quoted(*lines: str) -> str:
    """Graphviz reads backslash escapes and HTML entities in a label."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in lines if line) + '"'
