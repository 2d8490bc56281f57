"""The examples of both READMEs run as they are written, but for the port."""
import json
import re

import pytest
import yaml

from support.programs import ROOT, run
from support.waiting import until


@pytest.mark.parametrize("name", ["README.md", "README.zh-CN.md"])
@pytest.mark.across_features
def test_each_example_works(start_on, new_store, peer, name):
    text = (ROOT / name).read_text().replace("http://127.0.0.1:9000/send", peer.url)
    [settings] = re.findall(r"```yaml\n(.*?)```", text, re.S)
    bida = start_on(new_store("sqlite"), **yaml.safe_load(settings))
    commands = re.findall(r"^curl .*", text, re.M)

    replies = []
    for command in commands:
        command = command.replace("localhost:8740", f"localhost:{bida.port}")
        replies.append(json.loads(run(["sh", "-c", f"{command} --fail --noproxy '*'"]).stdout))

    message, job, _, change, _, claim = replies
    assert (message["state"], job["state"], change["status"]) == ("sent", "waiting", "delivered")
    assert 0 < claim["amount"] < 10000
    assert until(lambda: peer.calls[1:])[0].json["phone"].endswith("13800138000")
    assert message["id"] in bida.cli("messages").stdout
