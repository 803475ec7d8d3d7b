"""The factor by which an ablation's cells are stored, and the words that show it."""

AXIS, FULL, BARE = "without", "nothing", "everything"
_PLAIN = {FULL: "full profile", BARE: "no profile"}


def level_label(name: str, level: str) -> str:
    """One factor of a cell's label. An ablation's two references get plain words."""
    return _PLAIN[level] if name == AXIS and level in _PLAIN else f"{name}={level}"


def variant_name(left_out: str) -> str:
    return _PLAIN.get(left_out, f"without {left_out}")
