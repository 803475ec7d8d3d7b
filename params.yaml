# `dvc repro` redoes the studies when one of these changes. See docs/dvc.md.
claims:
  # The intervals of one claim hold together at this confidence.
  confidence: 0.95
  # With fewer repeats of its cells, a claim is inconclusive.
  least_repeats: 3
  # Let a claim hold although attempts were thrown away and measured again.
  accept_discarded: false
figures:
  # svg, png or pdf
  format: svg
