"""Before Ray 2.54, a driver takes any node that has its IP, and dies with it.

All our nodes have the same IP, and the tests kill them. This hook of `ray.init` gives every driver
the head, as later releases do.
"""

import os

from ray._private import services


def hook(runtime_env):
    any_node, head = services.get_node_to_connect_for_driver, os.environ["HEAD_NODE_ID"]
    services.get_node_to_connect_for_driver = lambda address, ip: (
        any_node(address, ip) | services.get_node(address, head) | {"node_id": head}
    )
    return runtime_env
