"""A remote MCP server on loopback that can be as odd as a test likes, and is its own OAuth server."""

import base64
import hashlib
import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit


class Remote(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/mcp"
        self.tools = [{"name": "look", "inputSchema": {"type": "object"}}]
        self.result = {"content": [{"type": "text", "text": "seen"}]}
        self.sessions, self.calls, self.forgotten_status = set(), [], 404
        self.needs_token, self.token, self.challenge, self.grants = False, None, None, []
        self.registers_clients, self.client = True, None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, status, body=None, **headers):
        data = json.dumps(body).encode() if body else b""
        self.send_response(status)
        for name, value in (headers | {"Content-Type": "application/json", "Content-Length": len(data)}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        address, origin = urlsplit(self.path), self.server.origin
        if address.path.startswith("/.well-known/oauth-protected-resource"):
            self.send(200, {"resource": self.server.url, "authorization_servers": [origin]})
        elif address.path == "/.well-known/oauth-authorization-server":
            names = {"authorization": "authorize", "token": "token", "registration": "register"}
            if not self.server.registers_clients:
                del names["registration"]
            endpoints = {f"{name}_endpoint": f"{origin}/{path}" for name, path in names.items()}
            methods = {"response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"]}
            self.send(200, {"issuer": origin} | endpoints | methods)
        elif address.path == "/authorize":
            asked = dict(parse_qsl(address.query))
            self.server.challenge, self.server.client = asked["code_challenge"], asked["client_id"]
            self.send(302, Location=f"{asked['redirect_uri']}?{urlencode({'code': 'yes', 'state': asked['state']})}")
        else:
            self.send(405)

    def do_DELETE(self):
        self.send(405)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/register":
            self.send(201, json.loads(body) | {"client_id": "buddy", "token_endpoint_auth_method": "none"})
        elif self.path == "/token":
            self.grant(dict(parse_qsl(body)))
        elif self.server.needs_token and self.headers["Authorization"] != f"Bearer {self.server.token}":
            self.send(401, WWW_Authenticate="Bearer")
        else:
            self.answer(json.loads(body))

    def grant(self, asked):
        proof = base64.urlsafe_b64encode(hashlib.sha256(asked.get("code_verifier", "").encode()).digest())
        if proof.decode().rstrip("=") != self.server.challenge and asked.get("refresh_token") != "renew-0123456789":
            return self.send(400, {"error": "invalid_grant"})
        self.server.grants.append(asked["grant_type"])
        self.server.token = secrets.token_hex(16)
        tokens = {"access_token": self.server.token, "token_type": "Bearer", "refresh_token": "renew-0123456789"}
        return self.send(200, tokens)

    def answer(self, message):
        server, method, session = self.server, message.get("method"), self.headers["Mcp-Session-Id"]
        if method == "initialize":
            server.sessions.add(session := secrets.token_hex(8))
        elif session not in server.sessions:
            return self.send(server.forgotten_status if session else 400)
        if "id" not in message:
            return self.send(202)
        if method == "tools/call":
            server.calls.append(message["params"])
        about = {"name": "remote", "version": "1"}
        results = {
            "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about},
            "tools/list": {"tools": server.tools},
            "tools/call": server.result,
        }
        reply = {"jsonrpc": "2.0", "id": message["id"], "result": results.get(method, {})}
        return self.send(200, reply, Mcp_Session_Id=session)
