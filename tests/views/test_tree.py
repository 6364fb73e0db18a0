"""An explanation too large for the terminal."""

from kb.graph import Graph
from kb.views.pictures.tree import tree


def test_a_large_tree_shows_the_strongest_direct_causes_before_any_distant_one():
    graph = Graph()
    steps = [graph.add("Step", "Observed", text=f"E({n})", holds=True) for n in range(100)]
    for effect in range(100):
        for cause in range(effect):
            graph.join(steps[cause], "CAUSES", steps[effect], probability=1 / (effect - cause + 1))
    lines = tree(graph).splitlines()
    assert lines[0] == "E(99)  [observed] (the strongest 10 of 99 causes)"
    assert [line.split()[1] for line in lines if line[0] in "├└"] == [f"E({n})" for n in range(98, 88, -1)]
    assert len(lines) <= 61
