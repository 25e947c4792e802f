"""One self-contained web page that shows a light field."""

from lfsr_cli.visuals.viewer.page import Numbering, longest_side_for, viewer_page
from lfsr_cli.visuals.viewer.scores import Comparison, compare

__all__ = ["Comparison", "Numbering", "compare", "longest_side_for", "viewer_page"]
