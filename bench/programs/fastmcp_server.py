"""fastmcp_server.py SPEC all|marked: FastMCP's server for the spec, over stdio. It reports as probe.cjs does."""

import json
import os
import re
import signal
import sys
import time

from fastmcp import FastMCP
from fastmcp.server.providers.openapi import MCPType


def report(*_):
    with open("/proc/self/status") as status:
        peak_kb = int(re.search(r"VmHWM:\s*(\d+)", status.read())[1])
    os.write(3, f"{json.dumps({'cpuMs': time.process_time() * 1000, 'memoryMb': peak_kb / 1024})}\n".encode())


def select(route, _default):
    return MCPType.TOOL if selection == "all" or route.extensions.get("x-mcp") else MCPType.EXCLUDE


signal.signal(signal.SIGUSR2, report)
file, selection = sys.argv[1:]
with open(file, encoding="utf-8") as text:
    spec = json.load(text)
# No other contender checks an answer against the spec.
FastMCP.from_openapi(spec, route_map_fn=select, validate_output=False).run(show_banner=False)
