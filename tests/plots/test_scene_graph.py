from composite_core.localization.graphs import Edge, Graph, Node
from composite_core.plots.scene_graph import graph_dot


def test_a_name_cannot_leave_its_label():
    name = 'x" href="javascript:go()" y="\\'
    dot = graph_dot(Graph((Node(name, ("a&lt;",)), Node("hat")), (Edge(0, "\\N", 1),)))
    assert r'0 [label="a&amp;lt;\nx\" href=\"javascript:go()\" y=\"\\" fillcolor' in dot
    assert r'0 -> 1 [label="\\N"]' in dot
