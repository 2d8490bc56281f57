"""The example shop, installed by Composer as its README says, and the manual's quotes from it."""
import json
import re
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
import yaml

from support.brokers import is_listening
from support.manual import Reader, examples_of
from support.programs import ROOT, git_url_of_a_copy, run
from support.server import PRINTING, Client, free_port
from support.waiting import until

EXAMPLE = ROOT / "examples/laravel-shop"
ORDERS = 60

# These stand in for Packagist, and load Debian's copies.
DEBIAN_PACKAGES = {
    "laravel/framework": ("8.83.26", "Illuminate/autoload.php"),
    "mockery/mockery": ("1.5.1", "Mockery/autoload.php"),
    "phpunit/phpunit": ("9.6.7", None),
}


class Site:
    run = 1

    def __init__(self):
        self.port = free_port()


def offer_debian_packages(home):
    repositories = {"packagist.org": False}
    for name, (version, loader) in DEBIAN_PACKAGES.items():
        folder = home / "packages" / name
        folder.mkdir(parents=True)
        (folder / "load.php").write_text(f"<?php require_once '{loader}';" if loader else "")
        manifest = {"name": name, "version": version, "autoload": {"files": ["load.php"]}}
        (folder / "composer.json").write_text(json.dumps(manifest))
        repositories[name] = {"type": "path", "url": str(folder)}
    (home / "config.json").write_text(json.dumps({"repositories": repositories}))


@pytest.fixture
def bida(start):
    settings = yaml.safe_load((EXAMPLE / "bida.yaml").read_text())
    return start(listen=f"127.0.0.1:{free_port()}", providers=PRINTING, **settings)


@pytest.fixture
def shop(bida, tmp_path):
    """The reader who has installed it, and started the site and three workers."""
    reader, site = Reader(tmp_path / "home"), Site()
    offer_debian_packages(reader.home)
    git_url_of_a_copy(reader.home / "bida")
    reader.open("examples/laravel-shop/README.md")
    reader.use_port(bida.port)
    reader.replacements["localhost:8000"] = f"127.0.0.1:{site.port}"
    reader.follow(1)

    work = ["php", "artisan", "queue:work", "--queue=default,wallet", "--sleep=0.1", "--quiet"]
    serve = ["php", "-q", "-S", f"127.0.0.1:{site.port}", "-t", "public"]
    with ExitStack() as stack:
        for command in serve, work, work, work:
            process = subprocess.Popen(command, cwd=reader.folder, env=reader.env)
            stack.enter_context(process)
            stack.callback(process.terminate)
        until(lambda: is_listening(site.port))
        reader.site = Client(site)
        yield reader


def rows(shop, sql):
    with closing(sqlite3.connect(shop.folder / "database/shop.sqlite", timeout=20)) as db:
        return db.execute(sql).fetchall()


def order_through_restarts(shop, bida):
    is_ordering = threading.Event()

    def order():
        for number in range(ORDERS):
            phone = {"phone": f"139{number:08}"}
            shop.site.post("/orders", phone, **{"Content-Type": "application/json"}).expect(201)
            is_ordering.set()

    with ThreadPoolExecutor() as pool:
        ordering = pool.submit(order)
        for _ in range(4):
            is_ordering.clear()
            until(lambda: is_ordering.is_set() or ordering.done(), 60)
            bida.kill()
            bida.start()
        ordering.result()


@pytest.mark.slow
@pytest.mark.one_store
@pytest.mark.across_features
def test_the_shop_works_and_loses_nothing_while_bida_is_killed(shop, bida):
    shop.follow()
    until(lambda: rows(shop, "SELECT user FROM wallet_entries") == [("li",)])
    until(lambda: rows(shop, "SELECT state, invoice FROM orders") == [("shipped", "INV-000001")])
    bida.post("/v1/parcels/sf/SF0000000000001/events", {"code": 80}).expect(201)
    until(lambda: shop.site.get("/orders/1").json["state"] == "delivered")

    order_through_restarts(shop, bida)
    until(lambda: set(bida.counts("default")) == {"succeeded"}, 60)
    assert rows(shop, "SELECT COUNT(*) FROM orders WHERE state = 'shipped'") == [(ORDERS,)]
    assert len(bida.items("/v1/messages")) == ORDERS + 1
    assert {len(job["attempts"]) for job in bida.items("/v1/jobs")} == {1}
    [logged] = (shop.folder / "storage/logs/laravel.log").read_text().splitlines()
    assert "All 1 invoices are made." in logged

    away = {"BIDA_URL": f"http://127.0.0.1:{free_port()}"}
    assert re.search(r"3 tests|Tests: 3,", run(["phpunit"], shop.folder, **away).stdout)
    run(["php", "artisan", "vendor:publish", "--tag=bida-config", "--force"], shop.folder)
    assert "BIDA_ADMIN_TOKEN" in (shop.folder / "config/bida.php").read_text()


def test_the_manual_quotes_the_shop():
    quotes = [block for block in examples_of(ROOT / "docs/laravel.md") if block.language != "ini"]
    assert len(quotes) > 5
    for quote in quotes:
        heading, code = quote.code.split("\n", 1)
        source = (EXAMPLE / heading.split()[1]).read_text()
        assert " ".join(code.split()) in " ".join(source.split()), heading
