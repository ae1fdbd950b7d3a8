"""An issue tracker on the official Python SDK, with ids and times in its results.

It speaks on stdio or, with --port, on HTTP. TRACKER_BUG names a bug to put in.
"""

import argparse
import gc
import json
import os
import sqlite3
import sys
import threading
import unicodedata
import uuid
from datetime import datetime, timezone
from typing import Annotated, Literal

# The tests start this over a hundred times, and most of a start is the import of
# the SDK. It needs neither the collector nor the command line of httpx.
gc.disable()
sys.modules["httpx._main"] = None

from mcp.server.fastmcp import FastMCP
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

gc.freeze()
gc.enable()

BUG = os.environ.get("TRACKER_BUG", "")

mcp = FastMCP("tracker", instructions="Tracks the team's issues.", log_level="WARNING")
READS = ToolAnnotations(readOnlyHint=True)
ADDS = ToolAnnotations(destructiveHint=False)

db = sqlite3.connect(":memory:", check_same_thread=False)
db.row_factory = sqlite3.Row
db.executescript("""
    create table issues (id primary key, slug, title, body, priority, labels, status, created_at, updated_at);
    create table comments (id primary key, issue_id, text, created_at);
""")
closing = threading.Lock()

Priority = Literal["low", "normal", "high"]
Title = Annotated[str, Field(min_length=1, max_length=200)]


class Comment(BaseModel):
    id: str
    issue_id: str
    text: str
    created_at: str


class Issue(BaseModel):
    id: str
    slug: str
    title: str
    body: str
    priority: Priority
    labels: list[str]
    status: Literal["open", "closed"]
    created_at: str
    updated_at: str
    comments: list[Comment]


class Page(BaseModel):
    issues: list[Issue]
    total: int


class Stats(BaseModel):
    open: int
    closed: int
    comments: int
    closed_percent: int


def now():
    if BUG == "time_without_zone":
        return datetime.now().isoformat()
    return datetime.now(timezone.utc).isoformat()


def slug(title):
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "strict" if BUG == "slug_needs_ascii" else "ignore")
    return "-".join(plain.decode().lower().split())


def as_issue(row):
    comments = db.execute("select * from comments where issue_id = ? order by rowid", [row["id"]])
    return Issue(**{**row, "labels": json.loads(row["labels"])}, comments=[Comment(**c) for c in comments])


def find(issue_id):
    row = db.execute("select * from issues where id = ?", [issue_id]).fetchone()
    if row is None and BUG != "unknown_id_unchecked":
        raise ValueError(f"no such issue: {issue_id}")
    return as_issue(row)


@mcp.tool(annotations=ADDS)
def create_issue(title: Title, body: str = "", priority: Priority = "normal", labels: list[str] = []) -> Issue:
    """Open a new issue."""
    issue_id, at = str(uuid.uuid4()), now()
    if BUG == "last_label_dropped":
        labels = labels[:-1]
    row = [issue_id, slug(title), title, body, priority, json.dumps(labels), "open", at, at]
    db.execute("insert into issues values (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
    return find(issue_id)


@mcp.tool(annotations=READS)
def get_issue(issue_id: str) -> Issue:
    """Get one issue, with its comments."""
    if BUG == "debug_print":
        print("looking up", issue_id, flush=True)
    return find(issue_id)


@mcp.tool(annotations=READS)
def list_issues(
    status: Literal["open", "closed"] | None = None,
    page: Annotated[int, Field(ge=1, le=1000)] = 1,
    per_page: Annotated[int, Field(ge=1, le=100)] = 20,
) -> Page:
    """List issues, the most urgent first."""
    issues = [as_issue(row) for row in db.execute("select * from issues order by rowid")]
    if status and BUG != "status_filter_ignored":
        issues = [i for i in issues if i.status == status]
    issues.sort(key=lambda i: i.priority if BUG == "priority_sorted_as_text" else ["high", "normal", "low"].index(i.priority))
    start = (page - 1) * per_page
    if BUG == "later_pages_skip_one" and page > 1:
        start += 1
    return Page(issues=issues[start : start + per_page], total=len(issues))


@mcp.tool(annotations=READS)
def search_issues(query: str) -> list[str]:
    """Find the titles that hold some text, in any letter case."""
    if BUG == "query_pasted_into_sql":
        rows = db.execute(f"select title from issues where instr(lower(title), lower('{query}')) order by rowid")
    elif BUG == "search_minds_case":
        rows = db.execute("select title from issues where instr(title, ?) order by rowid", [query])
    else:
        rows = db.execute("select title from issues where instr(lower(title), lower(?)) order by rowid", [query])
    return [row["title"] for row in rows]


@mcp.tool(annotations=ADDS)
def update_issue(issue_id: str, title: Title | None = None, body: str | None = None, priority: Priority | None = None) -> Issue:
    """Change the fields that are given."""
    issue = find(issue_id)
    if body is None:
        body = "" if BUG == "update_wipes_body" else issue.body
    at = issue.updated_at if BUG == "updated_at_stands_still" else now()
    row = [title or issue.title, body, priority or issue.priority, at, issue_id]
    db.execute("update issues set title = ?, body = ?, priority = ?, updated_at = ? where id = ?", row)
    return find(issue_id)


@mcp.tool(annotations=ADDS)
def add_comment(issue_id: str, text: Annotated[str, Field(min_length=1)]) -> Comment:
    """Comment on an issue."""
    find(issue_id)
    if BUG == "comment_goes_to_newest":
        issue_id = db.execute("select id from issues order by rowid desc").fetchone()["id"]
    comment = Comment(id=uuid.uuid4().hex, issue_id=issue_id, text=text, created_at=now())
    db.execute("insert into comments values (:id, :issue_id, :text, :created_at)", comment.model_dump())
    return comment


@mcp.tool(annotations=ADDS)
def close_issue(issue_id: str) -> str:
    """Close an issue."""
    closing.acquire()
    try:
        find(issue_id)
    except ValueError:
        if BUG != "lock_kept_after_error":
            closing.release()
        raise
    at = now()
    if BUG != "close_not_saved":
        db.execute("update issues set status = 'closed', updated_at = ? where id = ?", [at, issue_id])
    closing.release()
    return f"Closed {issue_id} at {at}"


@mcp.tool(annotations=READS if BUG == "delete_marked_read_only" else ToolAnnotations(destructiveHint=True))
def delete_issue(issue_id: str) -> str:
    """Delete an issue and its comments."""
    find(issue_id)
    db.execute("delete from issues where id = ?", [issue_id])
    if BUG != "delete_leaves_comments":
        db.execute("delete from comments where issue_id = ?", [issue_id])
    return f"Deleted {issue_id}"


@mcp.tool(annotations=READS)
def stats() -> Stats:
    """Count the issues and comments."""
    statuses = [row["status"] for row in db.execute("select status from issues")]
    closed = statuses.count("closed")
    percent = 100 * closed // (len(statuses) if BUG == "stats_of_nothing" else max(len(statuses), 1))
    comments = db.execute("select count(*) from comments").fetchone()[0]
    return Stats(open=len(statuses) - closed, closed=closed, comments=comments, closed_percent=percent)


@mcp.prompt()
def triage(issue_id: str) -> str:
    """Ask for a priority."""
    title = find(issue_id).title
    if BUG == "prompt_not_filled_in":
        return "Suggest a priority for: {title}"
    return f"Suggest a priority for: {title}"


@mcp.resource("tracker://guides" if BUG == "resource_moved" else "tracker://guide")
def guide() -> str:
    """How the team files issues."""
    return "One problem for each issue."


@mcp.resource("tracker://issues/{issue_id}", mime_type="application/json")
def issue(issue_id: str) -> str:
    """An issue as JSON."""
    return find(issue_id).model_dump_json()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int)
    mcp.settings.port = parser.parse_args().port
    mcp.run("streamable-http" if mcp.settings.port else "stdio")
