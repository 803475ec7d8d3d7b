"""The stages of ``dvc.yaml``, which turn campaigns into reports and studies."""
