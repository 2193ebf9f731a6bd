"""An OIDC issuer on loopback."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

DISCOVERY = "/.well-known/openid-configuration"


def new_signing_key():
    return rsa.generate_private_key(65537, 2048)


class MockIssuer:
    def __init__(self, url):
        self.url = url
        self.requested = []
        self.documents = {DISCOVERY: {"issuer": url, "jwks_uri": f"{url}/keys"}}
        self.rotate("first")

    def rotate(self, key_id):
        self.key_id, self.key = key_id, new_signing_key()
        public = jwt.algorithms.RSAAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
        self.documents["/keys"] = {"keys": [public | {"kid": key_id, "use": "sig"}]}

    def token(self, groups=("chronotalk:lab:write",), *, key=..., algorithm="RS256", headers=None, **claims):
        """A good token, but for what is given. A claim of None is left out."""
        good = {"iss": self.url, "aud": "chronotalk", "sub": "someone", "exp": time.time() + 3600}
        claims = {name: value for name, value in (good | {"groups": groups} | claims).items() if value}
        return jwt.encode(
            claims, self.key if key is ... else key, algorithm, {"kid": self.key_id} | (headers or {})
        )


@contextmanager
def issuing():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            issuer.requested.append(self.path)
            document = issuer.documents.get(self.path)
            is_redirect = isinstance(document, str)
            self.send_response(302 if is_redirect else 200 if document else 404)
            if is_redirect:
                self.send_header("location", document)
            self.end_headers()
            self.wfile.write(json.dumps(document).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        issuer = MockIssuer(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield issuer
        finally:
            server.shutdown()
