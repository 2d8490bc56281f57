"""One person is one recipient, however they are spelt, and each cause of a suppression stands."""
import phonenumbers
import pytest

from support import formats
from support.messages import refusal
from support.peer import Answer
from support.server import PHONE

SUPPRESSION = f"/v1/suppressions/{PHONE}"


def post(bida, to=PHONE, **fields):
    return bida.post("/v1/messages", {"to": to, "text": "hi", **fields})


def causes(bida):
    return [cause["cause"] for cause in bida.get(SUPPRESSION).expect(200)["causes"]]


def example_numbers():
    """libphonenumber's mobile of each region, in E.164 and as it is dialled there."""
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        number = phonenumbers.example_number_for_type(region, phonenumbers.PhoneNumberType.MOBILE)
        if number is not None:
            canonical = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
            trunk = phonenumbers.ndd_prefix_for_region(region, True) or ""
            digits = phonenumbers.national_significant_number(number)
            yield canonical, canonical
            yield canonical, f"+{number.country_code} ({trunk}) {digits}"


@pytest.mark.one_store
def test_a_trunk_prefix_after_the_country_code_is_dropped_as_libphonenumber_does(bida):
    cases = list(example_numbers())
    posted = bida.post("/v1/messages", [{"to": to, "text": "hi", "delay": "1h"} for _, to in cases])

    stored = [message["to"] for message in posted.expect(201)["items"]]
    assert [(case, to) for case, to in zip(cases, stored) if to != case[0]] == []
    assert len(cases) > 400


def test_an_opt_out_holds_for_every_spelling(bida):
    bida.call("PUT", "/v1/suppressions/%2B447700900456", {"scope": "promotion"}).expect(201)

    for to in ["+44 07700 900456", "+44 (0)7700 900456", "\u2068+44\u00a07700\u200b900456\u2069"]:
        post(bida, to, kind="promotion").refused(409, "suppressed")
        assert post(bida, to).expect(201)["to"] == "+447700900456"


@pytest.mark.new_store
def test_an_opt_out_that_was_stored_with_its_trunk_prefix_holds(store, store_kind, start, peer):
    formats.load(1, store_kind, store)
    bida = start(options=["--paused"], **formats.settings(peer.url))

    for to in ["+447700900456", "+44 07700 900456"]:
        post(bida, to, kind="promotion").refused(409, "suppressed")
    assert len(bida.items("/v1/messages?to=%2B447700900456")) == 1

    bida.call("DELETE", "/v1/suppressions/%2B447700900456").expect(200)
    post(bida, "+44 07700 900456", kind="promotion").expect(201)


@pytest.mark.one_store
def test_an_address_is_kept_with_its_domain_in_punycode(bida):
    for to in ["li@bücher.example", "Li@BÜCHER.example", "\u2068li@xn--bcher-kva.example\u2069"]:
        message = post(bida, to, channel="email", subject="Hi").expect(201)
        assert message["to"] == "li@xn--bcher-kva.example"


def test_an_opt_out_does_not_narrow_a_ban(bida):
    bida.call("PUT", SUPPRESSION, {"reason": "fraud"}).expect(201)
    bida.call("PUT", SUPPRESSION, {"scope": "promotion"}).expect(200)
    post(bida).refused(409, "suppressed")

    bida.call("DELETE", SUPPRESSION, {"cause": "invalid_recipient"}).refused(404, "not_found")
    bida.call("DELETE", SUPPRESSION, {"cause": "opt_out"}).expect(200)
    assert (causes(bida), bida.get(SUPPRESSION).json["reason"]) == (["ban"], "fraud")


def test_an_opt_out_outlasts_a_vendors_verdict_that_is_lifted(start_sms, peer):
    peer.answers(refusal("invalid_recipient"), Answer())
    bida = start_sms()
    bida.call("PUT", SUPPRESSION, {"scope": "promotion"}).expect(201)
    bida.send(wait=20)

    lifted = bida.call("DELETE", SUPPRESSION).expect(200)
    post(bida, kind="promotion").refused(409, "suppressed")
    assert (lifted["cause"], causes(bida)) == ("invalid_recipient", ["opt_out"])
    assert bida.send(wait=20)["state"] == "sent"
