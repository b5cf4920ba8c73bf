import pytest

from designer.contracts.registry import discover
from designer.testing import checks

REGISTRY = discover()
QUICK = {"forest": {"trees": 5}, "sporco-bpdn": {"penalty": 0.01}}


def test_every_built_in_plugin_loads():
    assert REGISTRY.problems == []


@pytest.mark.parametrize("method", [entry.method for entry in REGISTRY.installed.values()], ids=str)
def test_built_in_conforms(method):
    assert [check().status for check in checks(method, QUICK.get(method.name))].count("passed") >= 6
