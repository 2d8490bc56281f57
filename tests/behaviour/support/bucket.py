"""An S3 bucket: a mock that checks each signature, or MinIO itself."""
import hashlib
import hmac
import os
import re
import subprocess
import threading
import urllib.request
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, unquote, urlsplit
from xml.sax.saxutils import escape

from .server import free_port
from .waiting import until

NAME, ACCESS_KEY, SECRET_KEY = "shop-backups", "AKIDEXAMPLE", "wJalrXUtnFEMI/K7MDENG+bPxRfiCY"
AUTHORIZATION = r"AWS4-HMAC-SHA256 Credential=(\w+)/(\S+), ?SignedHeaders=(\S+), ?Signature=(\w+)"

# S3 may answer with fewer keys than were asked for.
KEYS_PER_PAGE = 7


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def signature_of(scope, date, canonical_request):
    key = f"AWS4{SECRET_KEY}".encode()
    for part in scope.split("/"):
        key = hmac.digest(key, part.encode(), "sha256")
    signed = f"AWS4-HMAC-SHA256\n{date}\n{scope}\n{sha256(canonical_request.encode())}"
    return hmac.digest(key, signed.encode(), "sha256").hex()


def error(status, code):
    return status, f"<Error><Code>{code}</Code><Message>Refused</Message></Error>".encode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def is_signed(self, url, query):
        key, scope, names, signature = re.fullmatch(
            AUTHORIZATION, self.headers["Authorization"]
        ).groups()
        parts = [
            self.command,
            url.path,
            "&".join(f"{name}={quote(value, safe='')}" for name, value in sorted(query.items())),
            "".join(f"{name}:{self.headers[name]}\n" for name in names.split(";")),
            names,
            self.headers["x-amz-content-sha256"],
        ]
        wanted = signature_of(scope, self.headers["x-amz-date"], "\n".join(parts))
        return (key, signature) == (ACCESS_KEY, wanted) and "x-amz-content-sha256" in names

    def decide(self, body):
        bucket, url = self.server, urlsplit(self.path)
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        name, _, key = unquote(url.path)[1:].partition("/")

        if not self.is_signed(url, query):
            return error(403, "SignatureDoesNotMatch")
        if self.headers["x-amz-content-sha256"] != sha256(body):
            return error(400, "XAmzContentSHA256Mismatch")
        if name != NAME:
            return error(404, "NoSuchBucket")
        if self.command == "PUT":
            bucket.objects[key] = body
            return error(500, "InternalError") if bucket.denies_what_it_stored else (200, b"")
        if self.command == "DELETE":
            bucket.objects.pop(key, None)
            return 204, b""
        if key == "":
            return 200, bucket.listing(query).encode()
        return (200, bucket.objects[key]) if key in bucket.objects else error(404, "NoSuchKey")

    def answer(self):
        size = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(size)
        self.server.answering.wait()
        if len(body) < size:
            return  # the sender was killed

        status, reply = self.decide(body)
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_PUT = do_DELETE = answer

    def log_message(self, *arguments):
        pass


class Bucket:
    url = f"s3://{NAME}/shop/bida"

    def settings(self, **changes):
        keys = {"access_key": ACCESS_KEY, "secret_key": SECRET_KEY}
        return {"to": self.url, "endpoint": self.endpoint, **keys, **changes}

    @property
    def env(self):
        keys = {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}
        return {**os.environ, **keys, "AWS_ENDPOINT_URL": self.endpoint}


class MockBucket(Bucket, ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.objects = {}
        self.denies_what_it_stored = False
        self.answering = threading.Event()
        self.answering.set()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *exception):
        self.answering.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        pass  # bida is killed in the middle of requests

    def listing(self, query):
        assert (query["list-type"], query["delimiter"]) == ("2", "/")
        prefix, after = query["prefix"], query.get("continuation-token", "")
        keys = [key for key in list(self.objects) if key.startswith(prefix)]
        entries = {prefix + "".join(key[len(prefix) :].partition("/")[:2]) for key in keys}
        left = sorted(entry for entry in entries if f"={entry}" > after)
        page = left[: min(KEYS_PER_PAGE, int(query["max-keys"]))]

        xml = f"<Name>{NAME}</Name><Prefix>{escape(prefix)}</Prefix>"
        xml += f"<IsTruncated>{str(page != left).lower()}</IsTruncated>"
        if page != left:
            xml += f"<NextContinuationToken>={escape(page[-1])}</NextContinuationToken>"
        for entry in page:
            outer, inner = ("CommonPrefixes", "Prefix") if entry[-1] == "/" else ("Contents", "Key")
            xml += f"<{outer}><{inner}>{escape(entry)}</{inner}></{outer}>"
        namespace = "http://s3.amazonaws.com/doc/2006-03-01/"
        return (
            f'<?xml version="1.0"?><ListBucketResult xmlns="{namespace}">{xml}</ListBucketResult>'
        )


@contextmanager
def minio(program, folder):
    bucket, place = Bucket(), f"127.0.0.1:{free_port()}"
    bucket.endpoint = f"http://{place}"
    (folder / NAME).mkdir(parents=True)
    env = {"MINIO_ROOT_USER": ACCESS_KEY, "MINIO_ROOT_PASSWORD": SECRET_KEY, "HOME": str(folder)}
    env |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off", "PATH": os.environ["PATH"]}

    def is_ready():
        with suppress(OSError):
            return urllib.request.urlopen(f"{bucket.endpoint}/minio/health/cluster").status == 200

    command = [program, "server", "--quiet", "--address", place, "--certs-dir", folder.parent]
    with subprocess.Popen([*command, folder], env=env, stdout=subprocess.DEVNULL) as server:
        try:
            until(is_ready, 60)
            yield bucket
        finally:
            server.kill()
