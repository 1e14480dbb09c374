"""client.py sdk|fastmcp URL CALLS: makes the calls as a user who approves each, and prints what happened as JSON."""

import asyncio
import json
import sys

questions = []


async def with_sdk(url, calls):
    from mcp import ClientSession, types
    from mcp.client.streamable_http import streamable_http_client

    async def approve(_context, params):
        questions.append(params.message)
        return types.ElicitResult(action="accept", content={"approve": True})

    async with streamable_http_client(url) as (read, write, _):
        async with ClientSession(read, write, elicitation_callback=approve) as session:
            await session.initialize()
            tools = (await session.list_tools()).tools
            return tools, [await session.call_tool(**call) for call in calls]


async def with_fastmcp(url, calls):
    from fastmcp import Client

    async def approve(message, answer_type, _params, _context):
        questions.append(message)
        return answer_type(approve=True)

    async with Client(url, elicitation_handler=approve) as client:
        return await client.list_tools(), [await client.call_tool_mcp(**call) for call in calls]


kind, url, calls = sys.argv[1:]
tools, results = asyncio.run({"sdk": with_sdk, "fastmcp": with_fastmcp}[kind](url, json.loads(calls)))
print(
    json.dumps(
        {
            "titles": {tool.name: tool.title for tool in tools},
            "errors": [result.content[0].text if result.isError else None for result in results],
            "questions": questions,
        }
    )
)
