import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_no_inner_package_imports_anything():
    """Two of the server's threads that import it and its module would deadlock, and one fail."""
    inner = [*ROOT.glob("composite_core/*/**/__init__.py"), *ROOT.glob("pages/**/__init__.py")]
    assert inner
    for path in inner:
        statements = ast.parse(path.read_bytes()).body
        assert all(isinstance(statement, ast.Expr) for statement in statements), path
