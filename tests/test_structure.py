"""What `lint-imports`, which orders the packages, does not see: how the modules inside them import each other."""

import graphlib

import grimp


def test_no_module_imports_itself_through_others():
    """Imports inside functions and under TYPE_CHECKING count too."""
    graph = grimp.build_graph("basecoat", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    imports["basecoat"].remove("basecoat.workspace")  # The package exports it, on first use.
    order = list(graphlib.TopologicalSorter(imports).static_order())
    assert order.index("basecoat.errors") < order.index("basecoat.workspace")
