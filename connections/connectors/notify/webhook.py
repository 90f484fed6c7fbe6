"""The webhook Connector. Its whole URL is a secret, since Slack and others put the token in the path."""

import json
from contextlib import closing
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import Field

from connections.connectors.base import Connector, Traits, Tunnel, matching
from connections.connectors.errors import Problem, Transient
from connections.connectors.stages import Stages
from connections.connectors.uris import Uri

SEND_SECONDS = 20


class Webhook(Connector):
    kind = "webhook"
    label = "Webhook"
    summary = "Posts to Slack, or anything that takes its JSON."
    icon = "bell"
    rank = 7
    schemes = ("https", "http")
    example_uri = ""

    url: Annotated[
        str,
        Field(title="URL", repr=False, description="Test posts a short message there."),
        matching(r"https?://[\w.\[\]:-]+([/?][!-~]{0,2000})?", "Give a URL that starts with https:// or http://."),
        Traits(secret=True),
    ]
    tunnel: Annotated[Tunnel, Traits(rare=True)] = ""

    @classmethod
    def settings_from(cls, uri: Uri) -> dict[str, Any]:
        uri.options.clear()
        return {"url": uri.text}

    @property
    def address(self) -> str:
        return urlsplit(self.url).netloc

    def test(self, stages: Stages) -> None:
        stages.begin("Post a test message").note = self.address
        self.post({"text": "HiveHub can reach this webhook."})

    def post(self, body: Any) -> None:
        from connections.connectors.web import Web

        content, headers = json.dumps(body).encode(), {"Content-Type": "application/json"}
        with closing(Web(self)) as web:
            (response := web.request("POST", self.url, content, headers, SEND_SECONDS, reads_body=False)).close()
        if not 200 <= response.status < 300:
            kind = Transient if response.status == 429 or response.status >= 500 else Problem
            raise kind(f"{self.described} answered with status {response.status}. Check its URL and the message.")
