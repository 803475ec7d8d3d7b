"""What may import what: hosts have only the standard library, and readers may not have Linux."""

import ast
import subprocess
import sys

from jitterlab.resources import package_root


def test_host_code_is_standard_library_python_39():
    for path in [*package_root().glob("common/**/*.py"), *package_root().glob("host/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text(), feature_version=(3, 9))):
            modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            modules += [node.module] if isinstance(node, ast.ImportFrom) else []
            for module in modules:
                ours = module.startswith(("jitterlab.common", "jitterlab.host"))
                assert ours or module.partition(".")[0] in sys.stdlib_module_names, (path, module)


def test_the_command_line_imports_nothing_that_only_linux_has():
    script = """
import builtins, click
real = builtins.__import__
def guarded(name, scope=None, *rest, **more):
    if (scope or {}).get("__name__", "").startswith("jitterlab"):
        assert name not in ("fcntl", "pwd", "grp", "resource", "termios"), scope["__name__"]
    return real(name, scope, *rest, **more)
builtins.__import__ = guarded
import jitterlab, jitterlab.api, jitterlab.importers, jitterlab.plan.planner
from jitterlab.cli import main
main(["--help"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "summary" in done.stdout
