"""The receiving side of Standard Webhooks."""
import base64
import hmac

KEY = bytes(range(32))
SECRET = "whsec_" + base64.b64encode(KEY).decode()


def is_signed(call):
    content = f"{call.headers['webhook-id']}.{call.headers['webhook-timestamp']}.".encode()
    digest = hmac.digest(KEY, content + call.body, "sha256")
    return (
        call.headers["webhook-signature"] == "v1," + base64.b64encode(digest).decode()
        and abs(int(call.headers["webhook-timestamp"]) - call.at) < 60
    )
