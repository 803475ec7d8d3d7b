"""Installs the pip that ansible-test names into its empty environment, from the package index."""

import subprocess
import sys

wanted = [word for word in sys.argv if word.startswith("pip==")]
subprocess.run([sys.executable, "-m", "ensurepip"], check=True)
subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *wanted], check=True)
