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
    ("jo@x.org", "ana@x.org", 2),
]


def mbox(*mails):
    return "".join(f"From MAILER-DAEMON Thu Jan  1 00:00:00 1970\n{mail}\n" for mail in mails)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda b: b.replace(b"\n", b"\r\n")])
def test_an_mbox_gives_a_message_for_each_recipient(read, rows, pack):
    log = read(pack(mbox(*MAILS).encode()))
    assert rows(log) == EXPECTED
    assert "3 mails, 1 with no recipient left out" in log.description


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
