"""The base of our modules, which are thin over the package ``jitterlab.host``.

The detached runner and the unit that holds a profile outlive the task, so the package is kept on
the host: it travels with each task, and is unpacked once under its hash.
"""

from __future__ import annotations

import atexit
import base64
import io
import os
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ansible.module_utils.basic import AnsibleModule

if TYPE_CHECKING:
    from jitterlab.host.api import Host

_FROM_THE_ACTION = {
    "host_name": {"type": "str"},
    "home": {"type": "path"},
    "state_dir": {"type": "path"},
    "controller_boot_id": {"type": "str"},
    "bundle": {"type": "str", "no_log": True},
    "bundle_digest": {"type": "str"},
}


class HostModule(AnsibleModule):  # type: ignore[misc]
    """Supports check mode, and takes the options of the ``host`` documentation fragment."""

    def __init__(self, argument_spec: dict[str, Any], **rules: Any) -> None:
        spec = {**_FROM_THE_ACTION, **argument_spec}
        super().__init__(argument_spec=spec, supports_check_mode=True, **rules)

    @contextmanager
    def host(self) -> Iterator[Host]:
        """Make ``jitterlab.host`` importable. An error within becomes the task's failure."""
        if sys.hexversion < 0x03090000:
            self.fail_json(
                msg="jitterlab needs Python 3.9 or later; set ansible_python_interpreter"
            )
        os.umask(0o022)
        bundle = self._unpack()
        sys.path.insert(0, str(bundle))
        sys.dont_write_bytecode = False  # Compiling it for each task takes a board seconds.
        from jitterlab.common.boot_id import boot_id
        from jitterlab.common.errors import LabError
        from jitterlab.host.api import Host

        try:
            yield Host(
                name=self.params["host_name"],
                home=Path(self.params["home"]),
                state=Path(self.params["state_dir"]),
                bundle=bundle,
                is_controller=self.params["controller_boot_id"] == boot_id(),
                check_mode=self.check_mode,
            )
        except LabError as error:
            self.fail_json(msg=str(error), code=error.code)
        except OSError as error:
            self.fail_json(msg=str(error), code=LabError.code)

    def exit_change(self, what: str, before: object, after: object, **result: object) -> None:
        """End the task, as changed if ``what`` is no longer as it was."""
        diff = {"before": {what: before}, "after": {what: after}}
        self.exit_json(changed=before != after, diff=diff, **result)

    def _unpack(self) -> Path:
        """Check mode leaves nothing on the host."""
        bundle = Path(self.params["home"], "bundles", self.params["bundle_digest"])
        if bundle.is_dir():
            return bundle
        try:
            if not self.check_mode:
                bundle.parent.mkdir(parents=True, exist_ok=True)
            draft = Path(tempfile.mkdtemp(dir=None if self.check_mode else bundle.parent))
            atexit.register(shutil.rmtree, draft, True)
            with zipfile.ZipFile(io.BytesIO(base64.b64decode(self.params["bundle"]))) as members:
                members.extractall(draft)
            if self.check_mode:
                return draft
            draft.chmod(0o755)
            for path in filter(Path.is_file, draft.rglob("*")):
                with path.open("rb") as file:
                    os.fsync(file.fileno())
            draft.rename(bundle)
        except OSError as error:
            if not bundle.is_dir():  # Else another host of the local lab was quicker.
                self.fail_json(msg=f"cannot write to {self.params['home']}: {error.strerror}")
        return bundle
