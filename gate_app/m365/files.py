"""Finds and fetches the files that the owner can see in SharePoint and OneDrive."""

from datetime import datetime

from pydantic import AliasPath, Field

from agents_app.text import Refusal
from agents_app.tools.outside import DOWNLOADS, hand_over
from agents_app.tools.registry import Arguments, Caller, register_tool
from gate_app.m365.door import graph
from gate_app.m365.grants import offered_with
from gate_app.m365.resources import Id, Resource, labelled, local, search_terms
from gate_app.m365.transfers import MAX_BYTES, MEBIBYTE, receive

DRIVES = "SharePoint or OneDrive"
PAGE_SIZE = 25


class Item(Resource):
    id: str
    drive: str = Field(validation_alias=AliasPath("parentReference", "driveId"))
    name: str = ""
    size: int = 0
    web_url: str = ""
    last_modified_date_time: datetime | None = None
    file: dict[str, object] | None = None
    folder: dict[str, object] | None = None

    def __str__(self) -> str:
        changed_at = self.last_modified_date_time
        return labelled(
            {
                "File": f"{self.name} ({self.size:,} bytes)",
                "Changed": changed_at and local(changed_at),
                "Address": self.web_url,
                "Drive": self.drive,
                "Id": self.id,
            }
        )


class Hit(Resource):
    resource: Item
    summary: str = ""

    def __str__(self) -> str:
        excerpt = self.summary.replace("<c0>", "").replace("</c0>", "").replace("<ddd/>", "…")
        return f"{self.resource}\n{labelled({'Excerpt': excerpt})}".strip()


class Hits(Resource):
    hits: list[Hit] = []
    more_results_available: bool = False


class Search(Arguments):
    words: str = Field(max_length=200, description="All must occur. A * may end a word.")
    page: int = Field(1, ge=1, le=40)


@register_tool(offered=offered_with("files"))
def files_search(caller: Caller, arguments: Search) -> str:
    """Search the names and contents of files in SharePoint and OneDrive, best match first."""
    terms = search_terms(arguments.words)
    if not terms:
        raise Refusal("Search for at least one letter or digit.")
    request = {
        "entityTypes": ["driveItem"],
        "query": {"queryString": " AND ".join([*terms, "isDocument:true"])},
        "from": (arguments.page - 1) * PAGE_SIZE,
        "size": PAGE_SIZE,
    }
    answer = graph().call("POST", "/search/query", json={"requests": [request]})
    found = Hits.model_validate(answer.json()["value"][0]["hitsContainers"][0])
    if not found.hits:
        return "Found no files."
    rest = f" There are more on page {arguments.page + 1}." if found.more_results_available else ""
    listed = hand_over(caller.agent, DRIVES, "\n\n".join(map(str, found.hits)))
    return f"Found {len(found.hits)}.{rest}\n{listed}"


class Download(Arguments):
    drive: Id
    file: Id = Field(description="The id that files_search gives.")
    folder: str = Field(DOWNLOADS, max_length=500, description="Such as cases/<slug>.")


@register_tool(offered=offered_with("files"))
def files_download(caller: Caller, arguments: Download) -> str:
    """Save a file from SharePoint or OneDrive into your folder. This overwrites nothing."""
    door, ids = graph(), (arguments.drive, arguments.file)
    item = Item.model_validate(door.call("GET", "/drives/{}/items/{}", *ids).json())
    if item.file is None:
        raise Refusal("This is a folder or a notebook, and only a file can be downloaded.")
    if item.size > MAX_BYTES:
        raise Refusal(f"The file has {item.size:,} bytes; the limit is {MAX_BYTES // MEBIBYTE} MB.")
    content = door.download("/drives/{}/items/{}/content", *ids, limit=MAX_BYTES)
    return receive(caller.agent, DRIVES, arguments.folder, item.name, content)
