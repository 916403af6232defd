import gzip
import mailbox

import pytest

from streamlp import read_log

DATE = "Date: Thu, 01 Jan 1970 01:00:0{} +0100\n".format
MAILS = [
    f"From: Ana <Ana@x.org>\n{DATE(1)}Message-ID: <1@x>\n"
    'To: "Doe, Jo" <jo@x.org>,\n =?utf-8?q?Bj=C3=B6rn?= <b@x.org>\n'
    "Cc: Zoë <zoe@x.org>; JO@x.org\nBcc: hidden@x.org\n\nFrom here on\nTo: body@x.org\n",
    f"From: jo@x.org\n{DATE(2)}To: Doe, Ana <ana@x.org>\n\n",
    f"From: jo@x.org\n{DATE(3)}To: undisclosed-recipients:;\n\n",
]
EXPECTED = [
    ("ana@x.org", "jo@x.org", 1),
    ("ana@x.org", "b@x.org", 1),
    ("ana@x.org", "zoe@x.org", 1),
    ("ana@x.org", "hidden@x.org", 1),
    ("jo@x.org", "ana@x.org", 2),
]


def mbox(*mails):
    return "".join(f"From MAILER-DAEMON Thu Jan  1 00:00:00 1970\n{mail}\n" for mail in mails)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda b: b.replace(b"\n", b"\r\n")])
def test_an_mbox_gives_a_message_for_each_recipient(read, rows, pack):
    log = read(pack(mbox(*MAILS).encode()))
    assert rows(log) == EXPECTED
    assert "3 mails, 1 with no recipient left out" in log.description


def test_lines_may_end_with_cr_alone(read, rows, tmp_path):
    assert rows(read(mbox(*MAILS).replace("\n", "\r"))) == EXPECTED
    (tmp_path / "one.eml").write_bytes(MAILS[1].replace("\n", "\r").encode())
    assert rows(read_log(tmp_path)) == [*EXPECTED, EXPECTED[-1]]


def test_a_maildir_counts_a_mail_in_two_folders_once(rows, tmp_path):
    inbox = mailbox.Maildir(tmp_path / "Mail")
    inbox.add(MAILS[0].encode())
    archive = inbox.add_folder("Archive")
    for mail in MAILS:
        archive.add(mail.encode())
    assert rows(read_log(tmp_path / "Mail")) == EXPECTED


@pytest.mark.parametrize("to", ["", "To: dev@x.org\nList-Post: <mailto:dev@x.org>\n"])
def test_a_list_archive_links_a_reply_to_the_author_it_answers(read, rows, to):
    reply = f"From: jo at x.org (Jo)\n{to}{DATE(2)}In-Reply-To: <1@x> (Ana's mail)\n\n"
    post = f"From: ana at x.org (Ana)\n{DATE(1)}Message-ID: <1@x>\n\n"
    assert rows(read(mbox(reply, post))) == [("jo@x.org", "ana@x.org", 2)]


@pytest.mark.parametrize(
    ("header", "cause"),
    [("From: root\nDate: 03/04/2024\n", "03/04/2024"), (DATE(1), "src is missing")],
)
def test_a_bad_mail_is_named_by_its_line(read, rows, header, cause):
    text = mbox(MAILS[1], f"To: root\n{header}\n")
    with pytest.raises(ValueError, match=f"line 7: .*{cause}"):
        read(text)
    assert rows(read(text, skip_bad_rows=True)) == EXPECTED[-1:]


def test_a_table_that_starts_with_from_is_no_mailbox(read, rows):
    assert rows(read("From To Date\na b 1\n")) == [("a", "b", 1)]


def mail(sender="a@x.org", to="b@x.org", more="", date="1 Jan 1970 00:00:01 +0000"):
    return f"From: {sender}\nTo: {to}\nDate: {date}\n{more}\ntext\n"


def thread(*senders, to=""):
    """Each mail answers the one before."""
    links = "Message-ID: <{}@x>\nIn-Reply-To: <{}@x>\n".format
    return mbox(*(mail(sender, to, links(at, at - 1)) for at, sender in enumerate(senders)))


def people(log):
    messages = log.messages()
    return [messages.dst[0], *messages.src]


@pytest.mark.parametrize(
    "separator",
    [
        "From ",
        "From",
        "From -",
        "From - Sat Apr 12 2025 15:59:28",
        "From 179@xxx Wed May 06 18:21:37 +0000 2026",
        "From a@x.org 2025-06-15",
        "From a@x.org Fri Apr 11 15:36:11 2025\n>From - Sat Apr 12 2025 15:59:28",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_separators_part_mails_and_sentences_do_not(read, separator, newline):
    body = (
        "From \nFrom Mon to Fri 10:00\nNote: closed\n\nFrom the list:\nFrom: c@x.org\nTo: d@x.org\n"
    )
    log = read((f"{separator}\n{mail()}{body}" * 3).replace("\n", newline))
    assert log.size == 3 and "of 3 mails;" in log.description


@pytest.mark.parametrize(
    ("to", "expected"),
    [
        ("undisclosed-recipients", []),
        ("Undisclosed recipients: ;", []),
        ("<Undisclosed-Recipient:;>", []),
        ("undisclosed-recipients@relay.x.org", []),
        ("unlisted-recipients:; (no To-header on input)", []),
        ("Recipient list suppressed", []),
        ("destinataires inconnus:;", []),
        ("Team: B@x.org, c@x.org;", ["b@x.org", "c@x.org"]),
        ("old@x.org <new@x.org>", ["new@x.org"]),
        ("\"'b@x.org'\" <b@x.org>, 'c@x.org'", ["b@x.org", "c@x.org"]),
        ("@x.org, b@", []),
        ("Jo Doe", []),
        ("root (Admin)", ["root"]),
    ],
)
def test_recipients(read, to, expected):
    log = read(mbox(mail(to="z@x.org"), mail(to=to)))
    assert log.messages().dst.tolist() == ["z@x.org", *expected]


@pytest.mark.parametrize(
    ("date", "hour"),
    [
        *((f"Thu, 1 Jan 1970 12:00:00 {zone}", 11) for zone in ("+01:00", "GMT+0100", "UTC+1")),
        ("Thu, 1 Jan 1970 12:00:00 CEST", 10),
        ("Thu, 1 Jan 1970 12:00:00 MET DST", 10),
        ("Thu, 1 Jan 1970 12:00:00 +0100 (BST)", 11),
        ("Thu, 1 Jan 1970 12:00:00 -0000", 12),
        ("1 Jan 70 12:00 -0330", 15.5),
        ("Thu Jan  1 12:00:00 EST 1970", 17),
        ("Thu, 1 Jan 1970 1:00:00 PM +0100", 12),
        ("1970-01-01T12:00:00+01:00", 11),
        ("Thu, 1 Jan 1970 12:00:00", 3),
    ],
)
def test_a_stated_zone_holds(read, date, hour):
    assert read(mbox(mail(date=date)), time_zone="Asia/Tokyo").messages().time == hour * 3600


@pytest.mark.parametrize("zone", ["IST", "BST", "+9900", "Eastern Standard Time"])
def test_an_unknown_zone_is_a_bad_row(read, zone):
    with pytest.raises(ValueError, match="zone is unknown"):
        read(mbox(mail(), mail(date=f"1 Jan 1970 12:00:00 {zone}")))


@pytest.mark.parametrize(
    ("header", "why"),
    [
        ("X-Gmail-Labels: Spam,Unread", "marked as spam"),
        ("X-Gmail-Labels: Archived,\n Trash,Opened", "deleted"),
        ('X-Gmail-Labels: Kategorie: "Foren",Drafts,"A, B"', "never sent"),
        ("X-Gmail-Labels: =?UTF-8?Q?Wichtig,Entw=C3=BCrfe?=", "never sent"),
        ("X-Gmail-Labels: Корзина", "deleted"),
        ('X-GMAIL-LABELS: "\\\\Important" "\\\\Draft"', "never sent"),
        ("X-Mozilla-Status: 0009", "deleted"),
        ("X-Mozilla-Draft-Info: internal/draft; vcard=0", "never sent"),
        ("X-Status: AD", "deleted"),
    ],
)
def test_what_was_no_correspondence_is_left_out_and_counted(read, rows, header, why):
    kept = 'X-Gmail-Labels: Inbox,Spam filters,Book/Drafts,"Old, trash"\nX-Mozilla-Status: 0001\n'
    log = read(mbox(mail("c@x.org", more=header + "\n", date="never"), mail(more=kept)))
    assert rows(log) == [("a@x.org", "b@x.org", 1)]
    assert f"2 mails, 1 {why} left out" in log.description


@pytest.mark.parametrize(
    ("kept", "spam", "draft", "deleted"),
    [
        ("cur/1:2,S", ".Junk/new/1", "cur/2:2,DS", "cur/3:2,ST"),
        (".Sent/cur/1", ".INBOX.spam/cur/1", ".Entw&APw-rfe/cur/1", ".Deleted Items/cur/1"),
        ("Inbox/new/1", "[Gmail]/Spam/cur/1", "[Gmail]/Drafts/cur/1", "[Gmail]/Bin/cur/1"),
        ("Inbox", "Junk", "[Gmail].sbd/Drafts", "Trash.sbd/Old"),
        ("INBOX.mbox/mbox", "Junk.mbox/mbox", "Drafts.mbox/mbox", "Deleted Messages.mbox/mbox"),
        ("In.mbox/1.emlx", "Junk.mbox/1.emlx", "Drafts/1.eml", "Trash/1.eml"),
    ],
)
def test_a_folder_of_mail_is_read_by_its_names_and_flags(
    rows, tmp_path, kept, spam, draft, deleted
):
    for name in (kept, spam, draft, deleted):
        text = mail() if name == kept else mail("c@x.org")
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        is_single = path.name[0].isdigit()
        path.write_text(("99\n" * name.endswith("emlx") + text) if is_single else mbox(text))
    (tmp_path / "Inbox.msf").write_text("an index")
    log = read_log(tmp_path)
    assert rows(log) == [("a@x.org", "b@x.org", 1)]
    for why in ("marked as spam", "never sent", "deleted"):
        assert f"1 {why} left out" in log.description


def test_copies_add_up_and_a_deleted_one_hides_no_other(read):
    copies = ("X-Gmail-Labels: Trash\n", "", "Bcc: c@x.org\n")
    log = read(mbox(*(mail(more=f"Message-ID: <1@x>\n{more}") for more in copies)))
    assert log.messages().dst.tolist() == ["b@x.org", "c@x.org"]


def test_a_folder_of_monthly_archives_links_replies_across_them(rows, tmp_path):
    (tmp_path / "May.txt").write_text(mbox(mail("a en x.org (A)", "", "Message-ID: <1@x>\n")))
    reply = mbox(mail("b at x.org (B)", "", "In-Reply-To: A's mail\nReferences: <0@x> <1@x>\n"))
    (tmp_path / "June.txt.gz").write_bytes(gzip.compress(reply.encode()))
    assert rows(read_log(tmp_path)) == [("b@x.org", "a@x.org", 1)]


def test_a_list_named_only_in_to_is_no_node_but_the_owner_of_an_inbox_is(read, rows):
    archive = thread("A <a at x.org>", "B <b@x.org>", to="dev@x.org")
    assert rows(read(archive)) == [("b@x.org", "a@x.org", 1)]
    inbox = archive.replace("Date:", "Received: by x.org\nDate:")
    assert read(inbox).messages().dst.tolist() == ["dev@x.org"] * 2


def test_people_whose_mail_a_list_sends_as_its_own_stay_apart(read):
    senders = ("dev at x.org (Ana via Dev)", "'Jo' via Dev <dev@x.org>\nReply-To: Jo <jo@x.org>")
    assert people(read(thread(*senders))) == ["Ana", "jo@x.org"]
    more = "List-Id: <d.x.org>\nReply-To: d@x.org\nCc: Zoe <zoe@x.org>\n"
    others = mbox(mail("Zoe via Dev <d@x.org>", more=more), mail("Bo via App <no-reply@x.org>"))
    assert set(read(others).messages().src) == {"zoe@x.org", "no-reply@x.org"}


def test_scrambled_senders_stay_apart(read):
    senders = (
        "u@er@one @end|ng |rom ex@mp|e@com (User One)",
        "u@er@two @end|ng |rom ex@mp|e@com (User Two)",
        "three @ending from ex@mple@org (Three, User)",
        "@|| @end|ng |rom x@org (Ali)",
        "@|| @end|ng |rom x@org (Sil)",
        "d@n @ending from x@org",
        "d@s m@ili@g off x@org",
    )
    assert people(read(thread(*senders))) == [
        "user?one@ex?mp?e?com",
        "user?two@ex?mp?e?com",
        "three@ex?mple?org",
        "ali@x?org",
        "sil@x?org",
        "d?n@x?org",
        "d?s@x?org",
    ]


@pytest.mark.parametrize(
    ("more", "person"),
    [([], "lisa?finn@uni?edu"), (["Lisa.Finn at uni.edu (Lisa)"], "lisa.finn@uni.edu")],
)
def test_every_scrambling_of_an_address_is_one_person(read, more, person):
    senders = (
        "li@@@finn @ending from uni@edu (Lisa Finn)",
        "L|@@@F|nn @end|ng |rom un|@edu (Dr L. Finn)",
        "||@@@||nn @end|ng |rom un|@edu (=?utf-8?q?Li=C3=9Fa?=)",
        "lis@@fi@@ m@ili@g off u@i@edu",
        "iis@@ii@@ m@iii@g oii u@i@edu (iis@@ii@@ m@iii@g oii u@i@edu)",
    )
    assert set(people(read(thread(*senders, *more)))) == {person}


@pytest.mark.parametrize(
    ("form", "names"),
    [
        ('"{} via Dev" <dev@x.org>\nList-Id: <dev.x.org>', ["Di O'Neil", "Ed O'Neil"]),
        ("gcc at gcc.org ({} via Gcc)", ["Fay (Intel)", "Gus (Intel)"]),
        ("dev at lists.x.org ({} via Project Dev)", ["Bob", "Cy"]),
    ],
)
def test_people_who_write_through_a_list_keep_their_whole_names(read, rows, form, names):
    log = read(mbox(*(mail(form.format(name)) for name in names)))
    assert [src for src, _, _ in rows(log)] == names


@pytest.mark.parametrize("id", ["<1@x>", "<>"])
def test_two_mails_with_one_message_id_are_two_mails(read, rows, id):
    mails = [
        f"From: {a}@x.org\nTo: {b}@x.org\n{DATE(1)}Message-ID: {id}\n\n" for a, b in ("ab", "cd")
    ]
    assert rows(read(mbox(*mails * 2))) == [("a@x.org", "b@x.org", 1), ("c@x.org", "d@x.org", 1)]


def test_drafts_are_told_from_mail_that_was_sent(rows, tmp_path):
    draft = mail("c@x.org", more="Message-ID: <draft@x>\n")
    folders = {
        "All Mail": [draft, mail("d@x.org", more="X-Gmail-Labels: Inbox,Concept\n")],
        "Drafts-1": [draft],
        "Bulk": [mail("e@x.org")],
        "Sent": [mail(more="X-Mozilla-Draft-Info: internal/draft\n")],
    }
    for name, mails in folders.items():
        (tmp_path / name).write_text(mbox(*mails))
    assert [src for src, _, _ in rows(read_log(tmp_path))] == ["d@x.org", "a@x.org"]


@pytest.mark.parametrize("half", ["PM", "p.m.", "P. M."])
def test_an_afternoon_in_any_spelling(read, rows, half):
    assert rows(read(mbox(mail(date=f"1 Jan 1970 3:05 {half} +0100"))))[0][2] == 14 * 3600 + 300
