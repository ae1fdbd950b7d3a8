"""A day's work with the tracker, on the SDK's client. It takes the server's URL, or its command."""

import asyncio
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client


async def work(session):
    async def call(tool, **arguments):
        return (await session.call_tool(tool, arguments)).structuredContent

    await session.initialize()
    await session.list_tools()
    login = await call("create_issue", title="Login fails on Safari", body="Since Monday.", priority="high", labels=["bug", "auth"])
    typo = await call("create_issue", title="Typo on the pricing page", priority="low")
    export = await call("create_issue", title="Export to CSV", body="Asked for by two customers.", labels=["feature"])
    await call("add_comment", issue_id=login["id"], text="I can reproduce it.")
    await call("get_issue", issue_id=login["id"])
    await call("list_issues")
    await call("list_issues", page=2, per_page=2)
    await call("search_issues", query="login")
    await session.get_prompt("triage", {"issue_id": export["id"]})
    await call("update_issue", issue_id=export["id"], priority="high")
    await call("close_issue", issue_id=typo["id"])
    await call("list_issues", status="open")
    await call("delete_issue", issue_id=login["id"])
    await call("stats")


async def main(target):
    if target[0].startswith("http://"):
        transport = streamable_http_client(target[0])
    else:
        transport = stdio_client(StdioServerParameters(command=target[0], args=target[1:]))
    async with transport as streams, ClientSession(*streams[:2]) as session:
        await work(session)


asyncio.run(main(sys.argv[1:]))
