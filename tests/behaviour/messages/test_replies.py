"""What customers write back, and the opt-outs among it."""
import pytest

from support.messages import alert_types, gateway, phone
from support.server import PHONE
from support.vendors import HOOK_SECRET, Aliyun, Tencent, Twilio
from support.waiting import until

HOOK = f"/v1/hooks/main/{HOOK_SECRET}"
WITH_HOOK = {"hook_secret": HOOK_SECRET}
EVENTS = [{"queue": "events", "types": ["message.replied"]}]


def write_back(bida, text, number=PHONE):
    bida.post(HOOK, {"from": number, "text": text, "status": "received"}).expect(200)


def has_opted_out(bida, number=PHONE):
    promotion = {"to": number, "text": "Sale", "kind": "promotion", "delay": "1d"}
    return bida.post("/v1/messages", promotion).expect(201, 409).get("code") == "suppressed"


@pytest.mark.parametrize("kind", [Aliyun, Tencent, Twilio])
def test_a_reply_that_is_pushed_three_times_is_stored_once(start, kind):
    with kind() as vendor:
        bida = start(providers=[vendor.settings], events=EVENTS)
        bida.template("t", text="hi", providers={kind.name: {"id": "T1"}})
        message = bida.send(None, template="t", wait=20)
        bida.send(None, template="t", delay="1h")
        for sequence in (0, 0, 0, 1):
            vendor.write_back(bida, PHONE, "几点到？", sequence)

    second, first = bida.items(f"/v1/replies?from=+86{PHONE}")
    assert [event["payload"]["data"] for event in bida.lease("events", max=9)] == [first, second]
    assert (first["from"], first["text"], first["opt_out"]) == (f"+86{PHONE}", "几点到？", False)
    assert (first["provider"], first["message"]) == (kind.name, message["id"])
    assert kind is Twilio or first["at"] == "2026-01-02T03:04:05.000Z"
    assert (bida.items(f"/v1/replies?from={phone(1)}"), alert_types(bida)) == ([], [])


def test_an_opt_out_word_stops_promotions_even_those_that_are_queued(start_sms, peer):
    bida = start_sms(WITH_HOOK)
    bida.post("/v1/providers/main/pause").expect(200)
    texts = [" ｔｄ ", "R", "退订。", "Opt out", "TD是什么", "", "START"]
    queued = [bida.send(to=phone(number), kind="promotion") for number in range(len(texts))]
    for number, text in enumerate(texts):
        write_back(bida, text, phone(number))
        write_back(bida, text, phone(number))
    bida.post("/v1/providers/main/resume").expect(200)

    assert [bida.settled_message(each)["state"] for each in queued] == ["failed"] * 4 + ["sent"] * 3
    assert [reply["text"] for reply in reversed(bida.items("/v1/replies"))] == texts
    assert bida.send(to=phone(0), wait=20)["state"] == "sent"
    assert bida.metric('bida_replies_total{tenant="default",provider="main",opt_out="true"}') == 4
    assert "是什么" not in bida.log


@pytest.mark.one_store
def test_the_words_can_be_set(start_sms):
    bida = start_sms(WITH_HOOK, messages={"opt_out_words": ["Arrêt", 0]})
    for number, text in enumerate(["ARRÊT!", "0", "TD"]):
        write_back(bida, text, phone(number))

    assert [has_opted_out(bida, phone(number)) for number in range(3)] == [True, True, False]


def test_twilios_start_lifts_what_its_stop_has_set_and_nothing_else(start):
    def after(number, *texts, **fields):
        for text in texts:
            vendor.write_back(bida, number, text, next(sequence), **fields)
        return has_opted_out(bida, number)

    sequence = iter(range(1, 99))
    numbers = [phone(number)[3:] for number in range(5)]
    with Twilio() as vendor:
        bida = start(providers=[vendor.settings])
        bida.call("PUT", f"/v1/suppressions/{numbers[1]}", {"scope": "promotion"}).expect(200, 201)
        bida.call("PUT", f"/v1/suppressions/{numbers[2]}", {}).expect(200, 201)
        vendor.will("21610")
        bida.send(to=numbers[1], wait=20)

        assert after(numbers[0], "stop") and not after(numbers[0], "Start")
        vendor.write_back(bida, numbers[0], "stop", 1)
        assert not has_opted_out(bida, numbers[0])
        assert after(numbers[1], "STOP", "START") and after(numbers[2], "STOP", "START")
        assert after(numbers[3], "STOP", "退订", "STOP", "START")
        assert after(numbers[4], "alto", OptOutType="STOP") and not after(numbers[4], "UNSTOP")


def test_on_a_shared_provider_a_reply_goes_to_the_tenant_that_wrote_last(start_sms):
    tokens = [{"name": name, "token": name, "role": "admin", "tenant": name} for name in "ab"]
    tokens.append({"name": "viewer", "token": "viewer", "role": "viewer", "tenant": "b"})
    server = start_sms(WITH_HOOK, tokens=tokens)
    a, b = server.client("a"), server.client("b")
    a.send(wait=20)
    b.send(wait=20)
    a.send(delay="1h")
    write_back(server, "TD")

    assert (a.items("/v1/replies"), has_opted_out(a), has_opted_out(b)) == ([], False, True)
    [masked] = server.client("viewer").items("/v1/replies")
    assert (masked["text"], PHONE in masked["from"]) == (None, False)

    a.send(to=phone(1), kind="promotion", wait=20)
    b.send(to=phone(1), wait=20)
    write_back(server, "TD", phone(1))
    assert (a.items("/v1/replies"), has_opted_out(a, phone(1))) == ([], True)


@pytest.mark.one_store
def test_a_stop_to_each_of_two_providers_needs_a_start_to_each(start):
    def after(name, text):
        vendor.write_back(bida, PHONE, text, f"{name}{text}", name=name)
        return has_opted_out(bida)

    with Twilio() as vendor:
        bida = start(providers=[{**vendor.settings, "name": name} for name in "ab"])
        assert after("a", "STOP") and after("b", "STOP") and after("a", "START")
        assert not after("b", "START")


def test_replies_are_erased_and_pruned_but_their_opt_outs_stay(start_sms):
    bida = start_sms(WITH_HOOK, events=EVENTS)
    write_back(bida, "hello")
    write_back(bida, "TD", phone(1))
    erased = bida.call("DELETE", f"/v1/recipients/{PHONE}").expect(200)
    assert (erased["replies"], erased["events"], len(bida.items("/v1/replies"))) == (1, 1, 1)

    bida.restart(retention=1)
    until(lambda: bida.items("/v1/replies") == [])
    assert has_opted_out(bida, phone(1))


def test_a_push_that_cannot_be_read_is_counted_and_raises_one_alert(start, peer):
    bida = start(providers=[gateway("main", peer, **WITH_HOOK)])
    bida.post(HOOK, b"mobile=13800138000&msg=a-secret").refused(400, "invalid")
    bida.post(HOOK, [{"mobile": PHONE, "msg": "a-secret"}, {"from": PHONE, "text": "hi"}]).expect(
        200
    )
    bida.post(HOOK, {"from": "nobody", "text": "a-secret"}).expect(200)
    bida.post(HOOK, [{"id": "of-another-program", "status": "delivered"}]).expect(200)

    assert bida.metric('bida_unreadable_pushes_total{tenant="",hook="main"}') == 3
    assert (alert_types(bida), len(bida.items("/v1/replies"))) == (["hook_unreadable"], 1)
    assert bida.log.count("push unreadable") == 3 and "a-secret" not in bida.log
