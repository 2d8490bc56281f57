"""Laravel's mailables, through bida to a real SMTP server."""
import re

import pytest

from support.laravel import Laravel
from support.messages import await_ends

pytestmark = pytest.mark.one_store


@pytest.fixture
def bida(start_mail):
    return start_mail()


@pytest.fixture
def app(bida, tmp_path):
    made = Laravel.on(bida, tmp_path / "app")
    logo = "$message->embedData('PNG', 'logo.png', 'image/png')"
    (made.folder / "invoice.blade.php").write_text(f'<img src="{{{{ {logo} }}}}">谢谢')
    (made.folder / "invoice-text.blade.php").write_text("谢谢")
    return made


@pytest.mark.parametrize("size", [10, 5_000_000])
def test_a_mailable_arrives_whole(bida, app, mailbox, size):
    app.do(
        f"""Mail::to([['email' => 'li@example.com', 'name' => '李'], ['email' => 'b@example.com']])
            ->cc('c@example.com')->bcc('d@example.com')->send(new Invoice({size}));"""
    )
    assert await_ends(bida) == {"sent": 1}
    assert len(bida.items("/v1/messages?reference=1042")) == 1

    [mail] = mailbox.mails
    assert mail.envelope.rcpt_tos == [f"{name}@example.com" for name in ("li", "b", "c", "d")]
    assert [mail[name] for name in ("From", "To", "Cc", "Reply-To", "Subject", "X-Order")] == [
        "茶店 <hi@shop.example>",
        "李 <li@example.com>, b@example.com",
        "c@example.com",
        "客服 <kf@shop.example>",
        "您的发票",
        "第1042号",
    ]

    parts = {part.get_content_type(): part for part in mail.walk()}
    [invoice] = mail.iter_attachments()
    assert (invoice.get_filename(), invoice.get_content()) == ("发票 1042.pdf", b"\xff" * size)
    assert (parts["text/plain"].get_content(), parts["image/png"].get_content()) == ("谢谢", b"PNG")
    shown = re.search('cid:(.*)"', parts["text/html"].get_content())[1]
    assert parts["image/png"]["Content-ID"] == f"<{shown}>"


def test_blind_copies_alone_stay_blind(bida, app, mailbox):
    app.do("Mail::raw('hi', fn ($m) => $m->bcc(['a@example.com', 'b@example.com']));")

    assert await_ends(bida) == {"sent": 2}
    assert sorted((mail["To"], *mail.envelope.rcpt_tos) for mail in mailbox.mails) == [
        ("a@example.com",) * 2,
        ("b@example.com",) * 2,
    ]


def test_a_job_that_runs_again_sends_no_mail_twice(bida, app, mailbox):
    app.do(
        """dispatch(function () {
            Mail::to('a@example.com')->send(new Invoice(1));
            Mail::to('a@example.com')->send(new Invoice(2));
            Mail::to('b@example.com')->queue(new Invoice(1));
            Notes::add('job', 'ran');
            throw new Exception('later');
        });"""
    )
    app.artisan("queue:work", "--stop-when-empty", "--sleep=0", "--tries=2")

    assert (app.notes("job"), await_ends(bida)) == (["ran", "ran"], {"sent": 3})


def test_an_opt_out_or_a_shared_key_costs_nobody_else_their_mail(bida, app, mailbox):
    bida.call("PUT", "/v1/suppressions/b@example.com", {}).expect(201)
    app.do(
        """Mail::raw('hi', fn ($m) => $m->bcc(['a@example.com', 'b@example.com', 'c@example.com'])
            ->getHeaders()->addTextHeader('X-Bida-Key', 'news-12'));
        Mail::raw('hi', fn ($m) => $m->to(['b@example.com', 'd@example.com']));"""
    )

    assert await_ends(bida) == {"sent": 3}
    assert sorted(mail["To"][0] for mail in mailbox.mails) == ["a", "c", "d"]
