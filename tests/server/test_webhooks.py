"""Webhooks, sent to a receiver that fails, hangs and comes back."""

import json
import shutil
import ssl
import subprocess
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from itertools import pairwise
from operator import attrgetter
from pathlib import Path

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from ledger import Ledger, LedgerError, NotFound, Refused, Unavailable
from ledger.server import webhook_sender
from ledger.server.webhook_sender import WebhookSender, pause_after
from ledger.webhooks import managing, posting
from tests.ladder.test_doors import cli, said
from tests.postgres import connect, execute
from tests.programs import missing
from tests.receiving import Receiver
from tests.server.calls import metric, ok, post
from tests.serving import Server, eventually, patched
from tests.support import pool, win


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(webhook_sender, "LOOK_SECONDS", 0.02)
    monkeypatch.setattr(webhook_sender, "FIRST_PAUSE", timedelta(seconds=0.02))


@contextmanager
def sending(ledger):
    sender = WebhookSender(ledger)
    sender.start()
    try:
        yield sender
    finally:
        sender.stop()


def subscribe(ledger, receiver, **options):
    added = ledger.add_webhook(receiver.url, **options)
    receiver.secret = added.secret
    return added.name


def cheat(ledger, name, *victims, pool="p"):
    ledger.append([win(name, victim, pool=pool) for victim in victims])
    return ledger.ban(name, reason="cheating").position


def test_rows_come_in_order_through_every_kind_of_failure(ledger, caplog):
    ledger.append(pool())
    cheat(ledger, "earlier", "x")
    with Receiver(500, 307, "drop", "garbage", 204, 410) as receiver, sending(ledger):
        name = subscribe(ledger, receiver)
        first, second = cheat(ledger, "mal", "a"), cheat(ledger, "mel", "b")
        ledger.wait_for_webhook(name)
    assert [(row["position"], row["player"]) for row in receiver.rows()] == [(first, "a"), (second, "b")]
    message = receiver.messages()[0]
    assert (message["type"], message["data"]["rows"][0]) == (
        "correction",
        {"position": first, "cause": {"type": "ban", "reason": "cheating"}, "player": "a", "pool": "p"}
        | {"category": None, "before": 1484, "after": 1500, "direct": True},
    )
    ids, calls = receiver.ids(), receiver.calls
    assert (ids, len({call.body for call in calls})) == ([ids[0]] * 5 + [ids[-1]] * 2, 2)
    assert ids[0] != ids[-1]
    assert {call.path for call in calls} == {"/hook?token=hush"}
    assert all(later.time - one.time >= 0.02 * 2**n for n, (one, later) in enumerate(pairwise(calls[:5])))
    failures = [record.fields["error"] for record in caplog.records if "failed" in record.message]
    assert failures == [
        "the receiver answered 500",
        "the receiver answered 307, and no redirect is followed",
        "the connection failed: it was closed with no answer",
        "the receiver's answer is not HTTP",
        "the receiver answered 410",
    ]
    (listed,) = ledger.webhooks()
    assert (listed.position, listed.behind, listed.failures, listed.error) == (second, 0, 0, None)
    with pytest.raises(WebhookVerificationError):
        Webhook(ledger.add_webhook(receiver.url).secret).verify(calls[0].body, calls[0].headers)


def test_a_receiver_that_hangs_or_drips_is_given_up_and_tried_again(ledger, monkeypatch, caplog):
    """On a busy machine a sound answer may be late too, so the tries are not counted."""
    monkeypatch.setattr(posting, "ANSWER_SECONDS", 0.3)
    ledger.append(pool())
    cheat(ledger, "mal", "a")
    with Receiver("hang", "drip") as receiver, sending(ledger):
        ledger.wait_for_webhook(subscribe(ledger, receiver, after=0))
    assert ({row["player"] for row in receiver.rows()}, len(set(receiver.ids()))) == ({"a"}, 1)
    failures = {record.fields["error"] for record in caplog.records if "failed" in record.message}
    assert failures == {"the receiver did not answer in time"}


def test_pauses_double_up_to_five_minutes(monkeypatch):
    monkeypatch.undo()
    pauses = [pause_after(failures).total_seconds() for failures in (0, 1, 2, 3, 9, 10, 10**6)]
    assert pauses == [0, 1, 2, 4, 256, 300, 300]


def test_one_that_hangs_or_is_down_delays_no_other_and_comes_back(ledger, monkeypatch):
    monkeypatch.setattr(posting, "ANSWER_SECONDS", 1000)
    ledger.append([pool(), pool(name="q")])
    down = Receiver()
    subscribe(ledger, down, name="down")
    with Receiver("hang") as hanging, Receiver() as limited, sending(ledger):
        subscribe(ledger, hanging, name="hanging")
        cheat(ledger, "mal", "a")
        eventually(lambda: hanging.calls)
        cheat(ledger, "mel", "b", pool="q")
        ledger.wait_for_webhook(subscribe(ledger, limited, pools=["q"], after=0))
        assert ([row["player"] for row in limited.rows()], len(limited.calls)) == (["b"], 1)
        eventually(lambda: ledger.webhooks()[0].failures)
        assert [webhook.behind for webhook in ledger.webhooks()] == [2, 2, 0]
        with pytest.raises(Unavailable, match=r"still behind after 0\.1 s: the connection failed: Connection refused"):
            ledger.wait_for_webhook("down", timeout=0.1)
        with down:
            ledger.wait_for_webhook("down")
        assert [row["player"] for row in down.rows()] == ["a", "b"]
        ledger.remove_webhook("hanging")
        ledger.wait_for_webhook(subscribe(ledger, hanging, name="hanging", after=0))


@pytest.mark.parametrize("parts", [["status_of"], ["next_due"], ["next_due", "WebhookSender._note_failure"]], ids=str)
def test_no_internal_error_loses_a_webhook(ledger, monkeypatch, parts):
    """Each part fails once: in the watch, in a job, and in a job whose failure then cannot be noted."""

    def fail_once(part):
        path, plain = f"{webhook_sender.__name__}.{part}", attrgetter(part)(webhook_sender)

        def failing(*_):
            monkeypatch.setattr(path, plain)
            raise BaseException("as a panic in Polars is")

        monkeypatch.setattr(path, failing)

    for part in parts:
        fail_once(part)
    ledger.append(pool())
    cheat(ledger, "mal", "a")
    with Receiver() as receiver, sending(ledger):
        ledger.wait_for_webhook(subscribe(ledger, receiver, after=0))
    assert [row["player"] for row in receiver.rows()] == ["a"]


def test_a_large_correction_goes_in_parts_and_another_sender_goes_on_in_the_middle(db):
    with Ledger(db) as ledger, Ledger(db) as other, Receiver(204, "hang") as receiver:
        ledger.append([pool(), *(win(f"w{number}", f"l{number}") for number in range(1050))])
        name = subscribe(ledger, receiver)
        ledger.rerate(params={"k": 20})
        with sending(ledger):
            eventually(lambda: len(receiver.calls) == 2)
        with sending(other):
            ledger.wait_for_webhook(name)
    assert [len(message["data"]["rows"]) for message in receiver.messages()] == [1000, 1000, 100]
    assert (len({row["player"] for row in receiver.rows()}), len(set(receiver.ids()))) == (2100, 3)


def test_two_servers_have_one_sender_and_the_other_takes_over_after_a_kill(db):
    program = patched("import ledger.webhooks.posting as p; p.ANSWER_SECONDS = 1000")
    with Ledger(db) as ledger, Receiver("hang") as receiver, ExitStack() as stack:
        ledger.append([pool(), win("mal", "a"), win("mel", "b")])
        key = ledger.create_key("boss", "admin")
        name = subscribe(ledger, receiver)
        ledger.ban("mal", reason="cheating")
        first = stack.enter_context(Server(db, program=program))
        eventually(lambda: receiver.calls)
        second = stack.enter_context(Server(db, program=program))
        client = second.client(key)
        ok(post(first.client(key), {"type": "ban", "player": "mel", "reason": "cheating"}))
        eventually(lambda: metric(client, 'ledger_webhook_behind{webhook="webhook-1"}') == 2)
        assert metric(client, 'ledger_webhook_behind_seconds{webhook="webhook-1"}') > 0
        assert len(receiver.calls) == 1
        receiver.answers.append(503)
        first.kill()
        ledger.wait_for_webhook(name)
        eventually(lambda: metric(client, 'ledger_webhook_behind_seconds{webhook="webhook-1"}') == 0)
        page = ok(client.get("/v1/corrections?limit=1"))
        assert page["rows"] + ok(client.get(page["next"]))["rows"] == receiver.rows()
        assert ([row["player"] for row in receiver.rows()], len(set(receiver.ids()[:3]))) == (["a", "b"], 1)
        metrics = client.get("/metrics").text
        second.stop()
        assert "the receiver answered 503" in second.log
        shown = first.log + second.log + metrics + b"".join(ledger.export()).decode() + str(ledger.log().rows)
        assert [text for text in (receiver.secret.removeprefix("whsec_"), "hush") if text in shown] == []
        assert not list(Path().glob("*-sender"))


def test_the_senders_lock_is_taken_again_after_it_was_lost(db):
    with Ledger(db) as ledger:
        ledger.init("UTC")
        one, other = (ledger.database.driver.sender_lock() for _ in range(2))
        assert (one.hold(), other.hold(), one.hold()) == (True, False, True)
        if "://" in db:
            execute(db, "SELECT pg_terminate_backend(pid, 10000) FROM pg_locks WHERE locktype = 'advisory'")
        else:
            Path(f"{db}-sender").unlink()
        assert (other.hold(), one.hold()) == (True, False)
        other.release()
        eventually(one.hold)
        one.release()


def test_a_ledger_of_format_2_gains_the_table_and_keeps_its_log(ledger):
    connection = connect("ledger.db")
    connection.executescript((Path(__file__).parents[1] / "fixtures/format-2.sql").read_text())
    connection.close()
    head = ledger.audit().head
    with Receiver() as receiver, sending(ledger):
        assert ledger.webhooks() == []
        ledger.wait_for_webhook(subscribe(ledger, receiver, after=0))
    assert len(receiver.rows()) == len(ledger.corrections().rows) > 0
    assert ledger.audit().head == head


def test_the_commands(ledger):
    ledger.append([pool(), win("mal", "a")])
    assert said("webhook", "list") == "No webhooks."
    with Receiver(204, 500) as receiver:
        added = json.loads(cli("webhook", "add", receiver.url, "--pool", "p", "--format", "json"))
        receiver.secret = added["secret"]
        assert said("webhook", "test", added["name"]) == "The receiver answered 204."
        with pytest.raises(LedgerError, match="answered 500"):
            ledger.test_webhook(added["name"])
    assert [(row["position"], row["pool"]) for row in receiver.rows()] == [(0, "p")]
    assert f"webhook-1 {receiver.url} p {ledger.position} up to date" in said("webhook", "list")
    ledger.ban("mal", reason="cheating")
    assert "1 verdict" in said("webhook", "list")
    assert not any(receiver.secret in cli("webhook", "list", "--format", format) for format in ("json", "csv"))
    cli("webhook", "remove", "webhook-1")
    with pytest.raises(NotFound, match="no webhook named 'webhook-1'"):
        ledger.remove_webhook("webhook-1")


def test_what_is_refused_stores_nothing(ledger, monkeypatch):
    """Nothing is sent here."""
    ledger.append(pool())
    url = "http://127.0.0.1/hook"
    ledger.add_webhook(url, name="taken")
    for wrong in (
        "",
        "127.0.0.1/hook",
        "file:///hook",
        "http:///hook",
        "http://a..b/",
        "http://127.0.0.1:x/",
        "http://[",
    ):
        with pytest.raises(Refused, match="url: must be"):
            ledger.add_webhook(wrong)
    for arguments, cause in (
        ({"url": f"{url}\r\nHost: x"}, "with no spaces"),
        ({"url": "http://me:hush@127.0.0.1/"}, "cannot have a user"),
        ({"url": url, "name": "taken"}, "already"),
        ({"url": url, "pools": ["q"]}, "no pool 'q'"),
        ({"url": url, "after": 3}, "after: must be from 0 to 2"),
    ):
        with pytest.raises(LedgerError, match=cause):
            ledger.add_webhook(**arguments)
    monkeypatch.setattr(managing, "MOST_WEBHOOKS", 1)
    with pytest.raises(LedgerError, match="at most 1 webhooks"):
        ledger.add_webhook(url)
    assert [webhook.name for webhook in ledger.webhooks()] == ["taken"]


def test_https_needs_a_certificate_that_is_trusted(ledger, monkeypatch):
    if not shutil.which("openssl"):
        missing("openssl", "sudo apt-get install openssl")
    make = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=receiver"
    subprocess.run([*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    receiver = Receiver()
    receiver.server.socket = context.wrap_socket(receiver.server.socket, server_side=True)
    receiver.url = receiver.url.replace("http", "https")
    with receiver:
        name = subscribe(ledger, receiver)
        with pytest.raises(LedgerError, match="certificate is not trusted"):
            ledger.test_webhook(name)
        monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
        assert (ledger.test_webhook(name), len(receiver.rows())) == (204, 1)
