import ssl

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from tests.support import fakes
from tests.support.hub import connect, log, run_here, sql


def test_a_mail_has_text_html_and_a_result_as_csv(hub, mail, name):
    steps = {
        "rows": sql("SELECT '<b>é</b>' AS name, '=1+1' AS formula, -5 AS n, NULL AS nothing"),
        "mail": {
            **{"kind": "email", "after": "rows", "to": f"{name}@example.com, b@example.com", "attach": "rows"},
            **{
                "subject": "{{ params.topic }}",
                "text": "{{ steps.rows.value }}",
                "html": "<i>{{ steps.rows.value }}</i>",
            },
        },
    }
    hub.succeed(steps, params={"topic": "Größe\nBcc: c@example.com"})
    [message] = mail.to(name)
    [attachment] = message.iter_attachments()
    assert (message["Subject"], message["Bcc"]) == ("Größe Bcc: c@example.com", None)
    assert message.get_body(["plain"]).get_content().strip() == "<b>é</b>"
    assert message.get_body(["html"]).get_content().strip() == "<i>&lt;b&gt;é&lt;/b&gt;</i>"
    assert attachment.get_content() == "\ufeffname,formula,n,nothing\r\n<b>é</b>,'=1+1,-5,\r\n"


@pytest.mark.filterwarnings("ignore:Session.login_data")
def test_a_mail_server_is_verified_before_it_gets_the_password(hub, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)

    def authenticator(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == b"right", handled=False)

    def send(password):
        connection = connect(f"smtp://me:{password}@127.0.0.1:{inbox.port}")
        return run_here({"kind": "email", "connection": connection, "to": "a@example.com", "subject": "Hello"})

    with fakes.mail_server(tls_context=context, authenticator=authenticator) as inbox:
        assert "is not trusted" in send("right").error
        with authority.cert_pem.tempfile() as file:
            monkeypatch.setenv("SSL_CERT_FILE", file)
            assert "refused user “me”" in send("wrong").error
            assert send("right").status == "succeeded"
    assert len(inbox.messages) == 1


def test_a_webhook_gets_slacks_json_with_values_as_text(hub):
    with fakes.webhook_server() as slack:
        post = {"kind": "webhook", "connection": connect(f"http://127.0.0.1:{slack.port}/hook")}
        hub.succeed(post | {"text": "*Hi* {{ params.who }}", "payload": {"n": "{{ 1 + 1 }}"}}, params={"who": "<!all>"})
    assert slack.posts == [{"text": "*Hi* &lt;!all&gt;", "n": 2}]


def test_a_webhook_that_refuses_fails_without_showing_its_url(hub):
    with fakes.webhook_server(403) as slack:
        run = hub.run({"kind": "webhook", "connection": connect(f"http://127.0.0.1:{slack.port}/canary"), "text": "Hi"})
    assert "status 403" in run.error and "canary" not in log(run)
