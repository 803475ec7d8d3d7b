"""Runs a notebook in a Jupyter kernel, as its reader would."""

import os
import tempfile

import jupytext
import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

from jitterlab.pipeline.notebooks import with_campaign


def execute_notebook(source, campaign, out):
    notebook = nbformat.from_dict(with_campaign(jupytext.read(source), source, campaign))
    with tempfile.TemporaryDirectory() as private:
        # With no kernel folders the kernel is this Python, whatever the user has registered.
        manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        manager.transport, manager.ip = "ipc", os.path.join(private, "kernel")
        client = NotebookClient(notebook, manager, timeout=None, record_timing=False)
        client.execute(cwd=source.parent, cleanup_kc=True)
    nbformat.write(notebook, out)
