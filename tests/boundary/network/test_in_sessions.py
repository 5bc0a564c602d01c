"""Requests end with the call of a session that made them."""

from secure_exec_cli import Policy, Sandbox
from secure_exec_cli.gates.net.ops import MAX_OPEN_REQUESTS


def test_unread_responses_fail_loudly_and_free_their_places(server):
    server.routes["/text"] = lambda handler: handler.reply(b"text")
    with Sandbox(Policy.from_dict({"network": {"allow": [server.authority]}})).session() as session:
        session.execute("const url = inputs.url; const kept = []", inputs={"url": f"{server.url}/text"})
        for _ in range(MAX_OPEN_REQUESTS + 1):
            assert session.execute("kept.push(await fetch(url))").outcome == "succeeded"
        assert "in the call of the session that fetched it" in session.evaluate("kept[0].text()").error.stack
        assert session.evaluate("(await fetch(url)).text()").value == "text"
