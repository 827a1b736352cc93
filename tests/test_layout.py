import ast
from pathlib import Path

# Each may import from those before it.
LAYERS = """errors arrays events faults config system passwords bundle capture store vision matchers
    identity hardware access sync admin gallery research
    mqtt runtime web api demo doctor cli __main__ __init__""".split()  # noqa: SIM905


def test_imports_run_one_way():
    upwards = []
    for path in Path("edgeface").rglob("*.py"):
        layer = LAYERS.index(path.parts[1].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_text())):
            is_ours = isinstance(node, ast.ImportFrom) and node.module.startswith("edgeface.")
            if is_ours and LAYERS.index(node.module.split(".")[1]) > layer:
                upwards.append((str(path), node.module))
    # The daemon starts the pages, and only if they are configured.
    assert upwards == [("edgeface/runtime/daemon.py", "edgeface.web.server")]
