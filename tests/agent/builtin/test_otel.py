"""Traces, as a receiver on loopback gets them."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from buddy.agent.builtin.otel.attributes import of_model
from buddy.events.conversation import Usage
from buddy.model.base import ModelError
from tests.support.rig import call, say

CLIENT, ERROR = 3, 2


class Receiver(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.status, self.posts = f"http://127.0.0.1:{self.server_port}", 200, []

    @property
    def raw(self):
        return b"".join(body for _, _, body in self.posts)

    def spans(self, name=""):
        batches = ExportTraceServiceRequest.FromString(self.raw).resource_spans
        found = [span for batch in batches for scope in batch.scope_spans for span in scope.spans]
        return sorted((span for span in found if span.name.startswith(name)), key=lambda span: span.end_time_unix_nano)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.posts.append((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        self.end_headers()


def facts(span):
    return {one.key: getattr(one.value, one.value.WhichOneof("value")) for one in span.attributes}


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        threading.Thread(target=receiver.serve_forever, args=[0.01], daemon=True).start()
        yield receiver
        receiver.shutdown()


async def work(rig, receiver, **options):
    rig.configure(traces={"plugin": "otel", "endpoint": receiver.url, **options})
    rig.write("private.txt", "private figures")
    billed = Usage(input_tokens=90, cached_tokens=60, output_tokens=4, cost=0.25, currency="CNY")
    await rig.turn(
        call("subagent", task="private task"),
        call("read_file", path="private.txt"),
        say("private finding"),
        call("read_file", path="private-missing.txt"),
        say("private answer", reasoning="private thought", usage=billed),
        text="private 问题",
    )
    await rig.aclose()


async def test_a_turn_is_one_tree_of_spans_without_its_content(rig, receiver):
    await work(rig, receiver, headers={"x-team": "sales"})
    assert all(path == "/v1/traces" and headers["x-team"] == "sales" for path, headers, _ in receiver.posts)
    assert b"private" not in receiver.raw and str(rig.work).encode() not in receiver.raw
    names = {span.span_id: span.name for span in receiver.spans()}
    assert [(span.name, names.get(span.parent_span_id)) for span in receiver.spans()] == [
        ("chat scripted", "invoke_agent buddy"),
        ("chat scripted", "invoke_agent subagent"),
        ("execute_tool read_file", "invoke_agent subagent"),
        ("chat scripted", "invoke_agent subagent"),
        ("invoke_agent subagent", "execute_tool subagent"),
        ("execute_tool subagent", "invoke_agent buddy"),
        ("chat scripted", "invoke_agent buddy"),
        ("execute_tool read_file", "invoke_agent buddy"),
        ("chat scripted", "invoke_agent buddy"),
        ("invoke_agent buddy", None),
    ]
    *_, missing, last, turn = receiver.spans()
    assert {(span.trace_id, facts(span)["gen_ai.conversation.id"]) for span in receiver.spans()} == {
        (turn.trace_id, rig.session.id)
    }
    wanted = {"gen_ai.usage.input_tokens": 90, "gen_ai.usage.cache_read.input_tokens": 60, "buddy.cost": 0.25}
    assert last.kind == CLIENT and wanted.items() <= facts(last).items()
    assert (missing.status.code, facts(missing)["error.type"]) == (ERROR, "not_found")


async def test_content_is_exported_when_asked_for(rig, receiver):
    await work(rig, receiver, content=True)
    [turn], read = receiver.spans("invoke_agent buddy"), receiver.spans("execute_tool read_file")[0]
    asked = [{"role": "user", "parts": [{"type": "text", "content": "private 问题"}]}]
    assert json.loads(facts(turn)["gen_ai.input.messages"]) == asked
    assert json.loads(facts(turn)["gen_ai.output.messages"])[0]["parts"][0]["content"] == "private answer"
    assert json.loads(facts(read)["gen_ai.tool.call.arguments"])["path"] == "private.txt"
    assert "private figures" in facts(read)["gen_ai.tool.call.result"]
    [sent] = json.loads(facts(receiver.spans("chat")[-1])["gen_ai.input.messages"])
    assert sent["parts"][0]["type"] == "tool_call_response"


async def test_a_parked_turn_a_refused_call_and_a_failed_request_each_show(rig, receiver, monkeypatch):
    monkeypatch.setattr("buddy.agent.model_request._FIRST_WAIT", 0)
    rig.configure(traces={"plugin": "otel", "endpoint": receiver.url + "/v1/traces"})
    asked = await rig.use("shell", command="touch private")
    rig.model.queue[:] = [ModelError("private and busy", retryable=True), ModelError("private and broken")]
    await rig.decide(asked, "rejected", reason="private reason")
    await rig.aclose()
    parked, failed = map(facts, receiver.spans("invoke_agent"))
    assert (parked["buddy.outcome"], failed["error.type"]) == ("parked", "failed")
    assert parked["buddy.turn.id"] == failed["buddy.turn.id"] and b"private" not in receiver.raw
    assert [facts(span).get("error.type") for span in receiver.spans("chat")] == [None, "model_error", "model_error"]
    assert facts(receiver.spans("execute_tool shell")[0])["error.type"] == "denied"


def test_a_provider_goes_by_the_name_that_the_conventions_give_it():
    for address, name in [("https://api.x.ai/v1", "x_ai"), ("https://api.deepseek.com", "deepseek")]:
        found = of_model(SimpleNamespace(name="a@b", origin=f"a@b@{address}"))
        assert (found["gen_ai.provider.name"], found["server.port"]) == (name, 443)


def test_a_collector_that_refuses_costs_a_warning_and_nothing_loads_unless_traces_are_on(program, receiver):
    program.script("hello")
    program.env |= {"PYTHONPROFILEIMPORTTIME": "1", "OTEL_EXPORTER_OTLP_ENDPOINT": receiver.url}
    off = program.run("-p", "hi")
    assert "buddy.agent.loop" in off.err and not receiver.posts
    assert not [name for name in ("opentelemetry", "builtin.otel", "psycopg") if name in off.err]
    receiver.status = 401
    program.configure(traces={"plugin": "otel"})
    on = program.run("-p", "hi")
    assert (on.status, on.out) == (0, "hello\n") and "Traces could not be sent" in on.err
