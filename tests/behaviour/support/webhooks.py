"""The receiving side of Standard Webhooks."""
import base64
import hmac

KEY = bytes(range(32))
SECRET = "whsec_" + base64.b64encode(KEY).decode()


def is_signed(call, secret=SECRET):
    key = base64.b64decode(secret.removeprefix("whsec_"))
    content = f"{call.headers['webhook-id']}.{call.headers['webhook-timestamp']}.".encode()
    digest = hmac.digest(key, content + call.body, "sha256")
    return (
        "v1," + base64.b64encode(digest).decode() in call.headers["webhook-signature"].split()
        and abs(int(call.headers["webhook-timestamp"]) - call.at) < 60
    )
