"""The page that a customer opens from a notice."""
import re

import pytest

from support.server import PHONE
from support.tracking import Parcel, add_carrier, map_code

PUBLIC_URL = "https://t.shop.example"
SHOP = {"name": "茶 & <b>", "logo": "https://cdn.example/l.png?a&b", "url": "https://shop.example"}


@pytest.fixture
def start_page(start):
    def start_server(**settings):
        bida = start(public_url=PUBLIC_URL, shops=[SHOP], **settings)
        add_carrier(bida, name="快运")
        return bida

    return start_server


def path_of(parcel):
    return parcel.seen()["page_url"].removeprefix(PUBLIC_URL)


def page(bida, path, language="zh-CN"):
    reply = bida.call("GET", path, headers={"Accept-Language": language})
    assert reply.headers["Content-Type"] == "text/html; charset=utf-8"
    return reply.status, reply.raw.decode()


def test_the_page_shows_the_visible_events_and_nothing_of_the_recipient(start_page):
    bida = start_page()
    map_code(bida, 500, "exception", visible=False)
    map_code(bida, 103, "in_transit", name="到达本市")
    parcel = Parcel(bida).register(reference="order of 王五")
    assert "暂无物流信息" in page(bida, path_of(parcel))[1]

    parcel.scan(101, "2026-03-01T10:05:00+08:00", description="<script>快递员 13912345678")
    parcel.scan(
        103, 1, location="杭州 0571-88886666", description="请致电 139 1234 5678，取件码 83927746，签收人：王五"
    )
    parcel.scan(777, 2, description="unmapped")
    parcel.scan(500, 3, description="internal")
    status, html = page(bida, path_of(parcel) + "?from=singlemessage")

    assert (status, re.findall("<h[12]>(.*?)<", html)) == (200, ["到达本市", "到达本市", "已揽收"])
    for shown in [
        "茶 &amp; &lt;b&gt;",
        "快运 · N1",
        "2026-03-01 10:05",
        "139****5678",
        "83927746",
        "?a&amp;b",
    ]:
        assert shown in html
    for hidden in ["<script", "1234", "88886666", PHONE[-4:], "王五", "unmapped", "internal"]:
        assert hidden not in html.split("</style>")[1]

    assert "<h1>In transit" in page(bida, path_of(parcel), "de, zh;q=0.5")[1]
    assert "<h1>In transit" in page(bida, path_of(parcel) + "?lang=en")[1]
    assert bida.items("/v1/messages")[0]["text"].endswith(" " + parcel.seen()["page_url"])


def test_a_link_is_short_lasts_and_ends_with_its_parcel(start_page):
    bida = start_page()
    first, second = [Parcel(bida, number).register() for number in ("N1", "N2")]
    path = path_of(first)
    assert re.fullmatch("/t/[0-9A-Za-z]{22}", path)
    assert sum(a == b for a, b in zip(path, path_of(second))) < 11

    bida.restart()
    assert (path_of(first), page(bida, path)[0]) == (path, 200)
    assert page(bida, path[:-1])[0] == page(bida, path + "0")[0] == 404
    bida.call("DELETE", first.path).expect(200)
    first.register()
    status, html = page(bida, path)
    assert (status, "链接无效" in html) == (404, True)


@pytest.mark.one_store
def test_one_link_wrong_links_and_all_pages_together_are_limited(start_page):
    bida = start_page()
    first, second = [path_of(Parcel(bida, number).register()) for number in ("N1", "N2")]
    assert [bida.get(first).status for _ in range(61)] == [200] * 60 + [429]
    assert [bida.get(f"/t/{number:022}").status for number in range(61)] == [404] * 60 + [429]
    assert (bida.get(second).status, int(bida.get(first).headers["Retry-After"]) > 0) == (200, True)
    assert bida.metric('bida_page_requests_total{outcome="limited"}') == 3

    bida.restart(page_rate=1)
    assert 429 in [bida.get(path).status for path in (first, second) * 10]


@pytest.mark.one_store
def test_without_a_public_url_there_is_no_link(bida):
    add_carrier(bida)
    bida.template("own", text="{{page_url}}")
    assert Parcel(bida).register().seen()["page_url"] is None
    assert "page_url" in Parcel(bida).put({"to": PHONE, "template": "own"}).expect(400)["detail"]


@pytest.mark.one_store
def test_a_template_can_have_the_domain_as_fixed_text(start_page):
    bida = start_page()
    bida.template("own", text=PUBLIC_URL + "/t/{{page_token}}")
    parcel = Parcel(bida).register({"to": PHONE, "template": "own"})
    parcel.scan(101, 0)

    assert bida.items("/v1/messages")[0]["text"] == parcel.seen()["page_url"]
