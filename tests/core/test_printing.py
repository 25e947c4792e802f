"""Whatever a file is called, and whatever the terminal's encoding, commands print plain lines."""

import io
import sys

import pytest
from core.flat import save_views, wall

from lfsr_cli.commands import main


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such names")
def test_control_characters_in_names_are_spelled_out(lfsr, tmp_path):
    name = "a\x1b]0;title\x07\nerror: \u202e\x9b"
    for each in (name, "plain"):
        save_views(wall(), tmp_path / "in" / each)
    (tmp_path / "in" / f"{name}.txt").touch()
    source = tmp_path / "in"
    for command in (("info", source), ("convert", source, tmp_path / name), ("eval", source, "--model", "blend")):
        _, stdout, stderr = lfsr(*command)
        assert r"a\x1b]0;title\x07\nerror: \u202e\x9b" in stdout + stderr
        assert all(line.isprintable() for line in (stdout + stderr).split("\n"))


@pytest.mark.parametrize(("encoding", "grid"), [("cp1252", "2×2"), ("cp1251", "2x2")])
def test_a_narrow_encoding_gets_what_it_can_hold(tmp_path, monkeypatch, encoding, grid):
    class Terminal(io.TextIOWrapper):
        def isatty(self):
            return True

    source, terminal = save_views(wall((2, 2)), tmp_path / "光场"), Terminal(io.BytesIO(), encoding)
    monkeypatch.setattr(sys, "stdout", terminal)
    monkeypatch.setattr(sys, "stderr", terminal)
    for command in (["info", str(source)], ["convert", str(source), str(tmp_path / "out")], ["refocus", "--help"]):
        with pytest.raises(SystemExit) as stop:
            main(command)
        assert not stop.value.code
    terminal.seek(0)
    text = terminal.read()
    assert r"\u5149\u573a" in text and f"Wrote {grid} views" in text
