"""Humble ships numpy 1.21, whose classes cannot be subscripted when a module loads."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "mimic_ros"


def test_no_numpy_class_is_subscripted():
    subscripted = {
        ast.unparse(node.value)
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Subscript)
    }
    assert not subscripted & {"np.dtype", "np.ndarray", "np.floating", "np.integer", "np.number"}
