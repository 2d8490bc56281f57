"""People who sign in with a password, as a browser does it."""
from .server import Client

PASSWORD = "correct horse"


class Browser(Client):
    """Keeps the cookies that it is given."""

    def __init__(self, server):
        super().__init__(server)
        self.cookies = {}

    def call(self, method, path, body=None, headers=None):
        cookie = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        reply = super().call(method, path, body, {"Cookie": cookie, **(headers or {})})
        for line in reply.headers.get_all("Set-Cookie", []):
            name, _, value = line.partition(";")[0].partition("=")
            self.cookies[name] = value
        return reply

    def sign_in(self, name, password=PASSWORD):
        return self.post("/v1/sign-in", {"name": name, "password": password})

    def on(self, node):
        """The same browser, after a balancer has chosen another node."""
        moved = Browser(node)
        moved.cookies = dict(self.cookies)
        return moved


def put_account(admin, name, **fields):
    return admin.call("PUT", f"/v1/accounts/{name}", fields)


def signed_in(admin, name, role):
    """Makes an account, and gives a browser that is signed in with it."""
    put_account(admin, name, role=role, password=PASSWORD).expect(201)
    browser = Browser(admin.server)
    browser.sign_in(name).expect(200)
    return browser
