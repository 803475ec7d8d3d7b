"""The code that travels to the hosts."""

from ansible import constants

from jitterlab.control import bundle


def test_a_playbook_keeps_the_code_that_it_began_with(tmp_path, monkeypatch):
    def task(playbook, source):
        monkeypatch.setattr(constants, "DEFAULT_LOCAL_TMP", str(tmp_path / playbook))
        monkeypatch.setattr(bundle, "_members", lambda: {"a.py": source})
        try:
            bundle._archive.cache_clear()  # As in a new fork.
            return bundle.digest(), bundle.encoded()
        finally:
            bundle._archive.cache_clear()

    first = task("first", b"old")
    assert task("first", b"new") == first
    assert task("second", b"new")[0] != first[0]
