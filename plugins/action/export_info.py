from __future__ import annotations

from ansible_collections.jitterlab.lab.plugins.plugin_utils.package import action_class

ActionModule = action_class("provision", "ExportAction")
