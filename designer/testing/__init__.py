"""The kit for plugin authors: a package to start from, and conformance checks.

In a plugin's own tests::

    @pytest.mark.parametrize("check", checks("my-plugin"), ids=str)
    def test_conforms(check):
        check()
"""

from designer.testing.conformance import Check, Verdict, check_plugin, checks
from designer.testing.scaffold import new_plugin
from designer.testing.suite import CheckFailed

__all__ = ["Check", "CheckFailed", "Verdict", "check_plugin", "checks", "new_plugin"]
