"""Adds the collection's single files to the wheel, but not to an editable install.

There they would make a folder in site-packages that hides the checkout's collection.
"""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class SingleFiles(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            for name in (".dvcignore", "dvc.yaml", "galaxy.yml", "params.yaml"):
                build_data["force_include"][name] = f"ansible_collections/jitterlab/lab/{name}"
