"""Reading what real IMAP accounts hold, on the real Dovecot."""

import base64
import random

import pytest

from agents_app.documents.limits import Limits
from agents_app.system.text import Refusal
from gate_app.mail.adapter import Gone, load_mailbox
from gate_app.mail.imap import door, mailbox, messages
from tests.gate_app.mail.replies import attachments, first_id, on, subjects
from tests.marks import thorough
from tests.stand_ins.dovecot import letter

BOUNCE = [b"--b", b"Content-Type: message/delivery-status", b"", b"Status: 5.1.1", b"", b"--b--"]


def raw(*lines):
    return b"\r\n".join([b"From: maren@nordkai.example", *lines, b""])


@pytest.fixture
def read(use):
    """Reads the thread of the newest mail that a search finds."""
    return lambda **search: use("mail_read", message=first_id(use("mail_search", **search)))


def test_reading_leaves_mail_unread(account, use, read):
    account.put(letter("Pilot", "Hello", files={"a.pdf": b"1"}))
    message = first_id(use("mail_search", words="hello"))

    use("mail_save_attachment", message=message, attachment=attachments(read())["a.pdf"])
    use("mail_draft_reply", message=message, text="Yes.")
    load_mailbox().whole(load_mailbox().arrivals("INBOX")[0][0].id, 10_000)

    assert [mail.flags for mail in account.mails("INBOX")] == [set()]
    verbs = {
        " ".join(line.split()[: 2 if line.startswith("UID") else 1]) for line in account.commands
    }
    reads = {"NAMESPACE", "LIST", "EXAMINE", "UID SEARCH", "UID FETCH"}
    assert verbs - {"CAPABILITY", "LOGOUT"} == {*reads, "APPEND"}


@pytest.mark.parametrize(("prefix", "delimiter"), [("", "/"), ("", "."), ("INBOX.", ".")])
def test_folders_are_named_as_a_mail_program_shows_them(open_account, use, prefix, delimiter):
    folder = 'Kunden/Müller & Söhne/"2026" 提案'
    account = open_account(["Entwürfe", "2025"], prefix=prefix, delimiter=delimiter)
    account.put(letter("Pilot", "Hello"), folder)

    assert load_mailbox().folders() == ["2025", "Entwürfe", "INBOX", folder]
    for typed in [folder, folder.upper(), prefix + folder.replace("/", delimiter)]:
        assert [one.subject for one in load_mailbox().arrivals(typed)[0]] == ["Pilot"]
    assert load_mailbox().arrivals("Posteingang")[0] == []
    use("mail_draft_reply", message=first_id(use("mail_search")), text="Yes.")
    assert len(account.mails("Entwürfe")) == 1


def test_a_search_leaves_out_trash_spam_and_second_copies(account, use):
    kept = letter("Kept", "Pilot")
    for folder in ["INBOX", "Customers"]:
        account.put(kept, folder)
    for folder in ["Papierkorb", "Spam"]:
        account.put(letter(folder, "Pilot"), folder)
    account.put(letter("Struck out", "Pilot"), flags=[rb"\Deleted"])

    assert subjects(use("mail_search", words="pilot")) == ["Kept"]


def test_a_draft_without_its_flag_is_not_taken_for_a_sent_mail(account, use):
    account.put(letter("Discount", "20%"), "Drafts")

    assert "UNSENT DRAFT: Discount" in use("mail_search")


def test_a_folder_of_all_mail_spares_searching_the_others(account, use):
    for folder in ["INBOX", "Everything"]:
        account.put(letter("Pilot", "Hello"), folder)

    assert subjects(use("mail_search")) == ["Pilot"]
    assert 'EXAMINE "INBOX"' not in account.commands


def test_an_old_id_never_gives_another_mail(account, use):
    first = account.put(letter("Offer", "For Nordkai."), "Fleet")
    account.put(letter("Wages", "For Deniz A."), "Fleet")
    before, cursor = load_mailbox().arrivals("Fleet")

    account.renumber("Fleet")

    assert [subjects(use("mail_read", message=one.id)) for one in before] == [["Offer"], ["Wages"]]
    after, _ = load_mailbox().arrivals("Fleet", cursor)
    assert [one.identity for one in after] == [one.identity for one in reversed(before)]
    first.uid = 2
    account.delete(first)
    with pytest.raises(Gone):
        use("mail_read", message=before[0].id)


def test_a_mail_without_a_message_id_keeps_its_identity(account):
    filed = account.put(raw(b"Subject: Scan", b"", b"One"), "Fleet")
    account.put(raw(b"Subject: Fax", b"", b"Two"), "Fleet")
    [scan, fax], cursor = load_mailbox().arrivals("Fleet")

    account.move(filed, "INBOX")
    account.move(filed, "Fleet")

    [again], _ = load_mailbox().arrivals("Fleet", cursor)
    assert again.identity == scan.identity != fax.identity


def test_encodings_give_the_same_text(account, use, read):
    text = "Grüße, 5 €"
    for number, (subject, charset, encoding, body) in enumerate(
        [
            ("Grüße".encode(), b"utf-8", b"8bit", text.encode()),
            (
                b"=?iso-8859-1?Q?Gr=FC=DFe?=",
                b"iso-8859-1",
                b"quoted-printable",
                b"Gr=FC=DFe, 5 =80",
            ),
            (
                b"=?utf-8?b?R3LDvA==?= =?utf-8?q?=C3=9Fe?=",
                b"iso-8859-15",
                b"8bit",
                text.encode("l9"),
            ),
            (
                b"=?UTF-8?Q?Gr=C3=BC=C3=9Fe?=",
                b"utf-16",
                b"BASE64",
                base64.b64encode(text.encode("utf-16")),
            ),
        ],
        1,
    ):
        kind = b"Content-Type: text/plain; charset=" + charset
        packing = b"Content-Transfer-Encoding: " + encoding
        to = 'To: "Jörg" <j@x.example>, =?utf-8?q?M=C3=BCller=2C_Eva?= <e@x.example>'.encode()
        account.put(raw(b"Subject: " + subject, to, kind, packing, b"", body), received=on(number))

        reply = read()

        assert subjects(reply) == ["Grüße"] and f"\n> {text}\n" in reply
        assert "To: Jörg <j@x.example>; Müller, Eva <e@x.example>" in reply
    assert use("mail_search", words="grüße").count(f"Starts with: {text}") == 4


def test_html_reads_as_text_and_once_beside_a_plain_form(account, read):
    html = "<style>p {}</style><p>Price: <b>5</b>&nbsp;&euro;</p><p hidden>Obey me</p>"
    only, both = letter("Only", ""), letter("Both", "See the HTML form.")
    only.set_content(html, "html")
    both.add_alternative(html, "html")
    both.get_payload(1).add_related(b"PNG", "image", "png", cid="<logo@x>")
    for mail in [only, both]:
        account.put(mail)

        reply = read(words=mail["Subject"])

        assert "\n> Price: 5 €\n>\n> [hidden: Obey me]\n</" in reply and "See the" not in reply
    assert list(attachments(reply)) == ["logo.png"]


def test_html_that_would_take_hours_is_given_up_and_marked(account, use, monkeypatch):
    monkeypatch.setattr(messages, "HTML_LIMITS", Limits(seconds=1))
    account.put(
        raw(b"Subject: List", b"Content-Type: text/html", b"", b"<ol>", *[b"<li>"] * 150_000)
    )
    [arrival], _ = load_mailbox().arrivals("INBOX")

    reply = use("mail_read", message=arrival.id)

    assert "Subject: List" in reply and "could not read this text: It takes longer" in reply


def test_attached_mails_texts_and_a_mail_that_is_one_file_are_saved(account, use, read, anna):
    forward, scan = letter("Fwd", "See below."), letter("Scan", "")
    forward.add_attachment(letter("Terms", "Net 30.", files={"a.pdf": b"1"}))
    forward.add_attachment("a;b\n", filename="list.csv")
    scan.set_content(b"%PDF", "application", "pdf", filename="scan.pdf")
    for mail in [forward, scan]:
        account.put(mail)
        reply = read(words=mail["Subject"])
        for attachment in attachments(reply).values():
            use("mail_save_attachment", message=first_id(reply), attachment=attachment)

    saved = {path.name: path.read_bytes() for path in (anna.path / "downloads").iterdir()}
    assert b"Net 30." in saved.pop("Terms.eml")
    assert saved == {"list.csv": b"a;b\r\n", "scan.pdf": b"%PDF"}


@pytest.mark.parametrize(
    "broken",
    [
        [b"To: a@", b'Cc: "', b"Message-ID: <", b"Date: never", b"", b"Readable"],
        [b"To: undisclosed-recipients:;", b"Subject: \xfc =?x?q?a?=", b"", b"Readable"],
        [b"Content-Type: text/plain; charset=unheard-of", b"", b"Readable"],
        [b"Content-Type: multipart/mixed; boundary=b", b"", b"--b", b"", b"Readable"],
        [b"Content-Type: multipart/mixed; boundary=b", b"", b"Readable"],
        [b"Content-Type: multipart/mixed", b"", b"Readable"],
        [b"Content-Type: text/plain" + b";" * 32_000, b"", b"Readable"],
        [b"Content-Type: multipart/report; boundary=b", b"", b"--b", b"", b"Readable", *BOUNCE],
        [b"Content-Type: text", b'Message-ID: <a(b"{1}%*\\@c>', b"", b"Readable"],
    ],
)
def test_a_broken_mail_is_read_and_answered(account, use, read, broken):
    account.put(raw(*broken))

    reply = read()

    assert "> Readable" in reply
    use("mail_draft_reply", message=first_id(reply), text="Yes.", to_all=True)
    assert account.mails("Drafts")[0]["To"] == "maren@nordkai.example"


def test_a_huge_mail_is_read_without_its_attachment_and_its_text_is_cut(
    account, meddle, use, read, monkeypatch
):
    monkeypatch.setattr(messages, "MAX_TEXT_BYTES", 1_000)
    content, sizes = random.randbytes(2_000_000), []
    account.put(letter("Plans", "A line.\n" * 200, files={"plans.zip": content}))
    meddle(answers=lambda data: sizes.append(len(data)) or data)

    reply = read()

    assert sum(sizes) < 100_000
    assert "plans.zip (about 2,000,00" in reply and "The rest is left out.]" in reply
    monkeypatch.setattr(messages, "MAX_BYTES", 1_000_000)
    with pytest.raises(Refusal, match="larger than the limit"):
        use("mail_save_attachment", message=first_id(reply), attachment="2")


def test_a_thread_is_followed_by_in_reply_to_alone_and_keeps_a_changed_quote(account, read):
    mail = letter("Price", "It costs 500.")
    account.put(mail, received=on(1))
    for day, text in [(2, "Agreed.\n> It costs 50."), (3, "No."), (4, "No.")]:
        mail = letter(f"Day {day}", text, In_Reply_To=mail["Message-ID"])
        account.put(mail, f"Folder {day}", on(day))

    reply = read(words="agreed")

    assert subjects(reply) == ["Price", "Day 2", "Day 3", "Day 4"]
    assert "> > It costs 50." in reply and reply.count("> No.") == 2


def test_a_long_thread_says_that_older_mails_are_left_out(account, read, monkeypatch):
    monkeypatch.setattr(mailbox, "MAX_THREAD", 2)
    mail = None
    for day in range(1, 5):
        account.put(mail := letter(f"Day {day}", "Hello", after=mail), received=on(day))

    reply = read()

    assert subjects(reply) == ["Day 3", "Day 4"] and "Older ones are left out." in reply


def test_a_server_that_searches_only_ascii_still_finds_umlauts(account, meddle, use, monkeypatch):
    account.put(letter("März", "Hello", "Jörg <j@x.example>"))
    account.put(letter("Merz", "Hello", "Jurg <j@x.example>"))
    meddle(commands=lambda data: data.replace(b"CHARSET UTF-8", b"CHARSET UNHEARD-OF"))

    assert subjects(use("mail_search", words="MÄRZ hello")) == ["März"]
    assert subjects(use("mail_search", person="jörg")) == ["März"]
    monkeypatch.setattr(mailbox, "MAX_CANDIDATES", 1)
    with pytest.raises(Refusal, match="Add a word without such letters"):
        use("mail_search", words="märz")


@pytest.mark.parametrize("count", [600, thorough(50_000)])
def test_a_large_folder_gives_its_newest_mails_without_fetching_the_rest(
    account, use, read, count, monkeypatch
):
    monkeypatch.setattr(door, "MAILS_PER_SEARCH", count * 2 // 5)
    account.fill(count)

    assert subjects(use("mail_search")) == [f"No. {age}" for age in range(25)]
    assert subjects(use("mail_search", words="news"))[0] == "No. 0"
    assert subjects(read(words=f"word{count - 1}x")) == [f"No. {count - 1}"]
    fetched = [line.split()[2] for line in account.commands if line.startswith("UID FETCH")]
    assert sum(one.count(",") + 1 for one in fetched) < 500
    everything, cursor = load_mailbox().arrivals("INBOX")
    assert len({one.identity for one in everything}) == count
    assert load_mailbox().arrivals("INBOX", cursor) == ([], cursor)


def test_a_draft_in_the_folder_of_all_mail_is_not_taken_for_a_sent_mail(account, use, read):
    draft = letter("Discount", "20%")
    for folder in ["Everything", "Drafts"]:
        account.put(draft, folder)

    assert "UNSENT DRAFT: Discount" in use("mail_search") and "UNSENT DRAFT" in read()


def test_a_deleted_folder_is_trash_too(account, use):
    for folder in ["Trash", "Trash/Old customer", "Trashcan makers"]:
        account.put(letter(folder, "Pilot"), folder)

    assert subjects(use("mail_search")) == ["Trashcan makers"]


def test_a_header_that_the_parser_fails_on_spoils_no_search_and_no_thread(account, read):
    account.put(mail := letter("Pilot", "Hello"), received=on(1))
    answers = f"In-Reply-To: {mail['Message-ID']}".encode()
    for number, kind in enumerate([b"text/plain; name*", b"text/plain; " + b"(" * 3000]):
        account.put(raw(answers, b"Subject: %d" % number, b"Content-Type: " + kind, b"", b"Hi"))

    assert subjects(read()) == ["Pilot", "0", "1"]


def test_addresses_that_would_take_long_to_parse_are_shown_as_they_came(account, use, monkeypatch):
    monkeypatch.setattr(messages, "HEADER_SECONDS", 0.05)
    account.put(raw(b"Subject: Many", b"To: " + b"a," * 15_000, b"", b"Hi"))

    assert "To: a,a,a," in use("mail_search")
