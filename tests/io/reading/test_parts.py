import gzip
import io
import json
import random
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from streamlp import LinkPredictor, read_log, write_report
from streamlp.cli.replaying import Outputs

HEADER = "src,dst,time\n"


def parquet(messages):
    names, out = ("src", "dst", "time"), io.BytesIO()
    pq.write_table(pa.table({n: [m[at] for m in messages] for at, n in enumerate(names)}), out)
    return out.getvalue()


def lines(form, messages):
    return "".join(form.format(*message) + "\n" for message in messages)


FORMS = [
    lambda part: HEADER + lines("{},{},{}", part),
    lambda part: ("Report;;\n\nSent;To;From\n" + lines("{2};{1};{0}", part)).rstrip("\n"),
    lambda part: gzip.compress(("to\tfrom\tts\n" + lines("{1}\t{0}\t{2}", part)).encode("utf-16")),
    lambda part: lines('{{"src": "{}", "dst": "{}", "time": {}}}', part),
    lambda part: lines('{{"from": "{}", "to": ["{}"], "ts": {}}}', part),
    lambda part: json.dumps(part, indent=1),
    parquet,
]


@pytest.mark.parametrize("seed", range(3))
def test_parts_of_any_form_give_what_one_file_would(saved, rows, seed):
    draw = random.Random(seed)
    parts = [
        [(f"a{number}", f"b{row}", draw.randrange(5)) for row in range(draw.randrange(4))]
        for number in range(24)
    ]
    files = {f"part-{at}": draw.choice(FORMS)(part) for at, part in enumerate(parts)}
    expected = sorted((message for part in parts for message in part), key=lambda m: m[2])
    assert rows(read_log(saved(files, "logs.zip" if seed else "logs"))) == expected


def test_every_way_to_name_the_parts(saved, rows):
    folder = saved({f"part-{n}.csv": f"{HEADER}a,{n},1\n" for n in (1, 2, 10)})
    (folder / "same").symlink_to(folder)
    first, second, tenth = (folder / f"part-{n}.csv" for n in (1, 2, 10))
    for source in (
        folder / "*.csv",
        folder / "**",
        folder.glob("part*"),
        [str(first), str(tenth), str(second)],  # as a shell would
        [first, folder, first],
    ):
        assert rows(read_log(source)) == [("a", n, 1) for n in ("1", "2", "10")]
    assert read_log([second, first]).messages().dst.tolist() == ["2", "1"]
    with pytest.raises(FileNotFoundError, match=r"\*\.tsv: no such file"):
        read_log([first, folder / "*.tsv"])


@pytest.mark.parametrize("name", ["out", "out.zip"])
def test_what_is_no_part_is_passed_over_or_named(saved, rows, name):
    other = HEADER + "x,y,9\n"
    files = {"_SUCCESS": "", ".part-0.csv.crc": b"crc\0", "__MACOSX/._part-0.csv": b"\0\5"}
    files |= {"_temporary/0/part-0.csv": other, "_old.csv": other, "README.txt": "Notes"}
    files |= {"new/part-0.csv": HEADER + "a,b,1\n", "part-1.csv": "", "part-2.csv": HEADER}
    log = read_log(saved(files, name))
    assert rows(log) == [("a", "b", 1)]
    assert "2 other parts left out (README.txt, _old.csv)" in log.description
    assert "1 empty part left out (part-1.csv)" in log.description


def test_rotated_logs_are_read_oldest_first_under_the_first_header(saved, rows):
    files = {"app.log.10.gz": gzip.compress(b"to,from,time\n1,a,5\n"), "app.log": "4,a,5\n"}
    folder = saved(files | {"app.log.2": "2,a,5\n", "app.log.1": "3,a,5"})
    for source in (folder, sorted(folder.iterdir())):
        assert rows(read_log(source)) == [("a", n, 5) for n in "1234"]


def test_a_header_of_its_own_holds_for_later_parts_but_is_not_assumed_for_earlier(saved, rows):
    folder = saved({"b": "to,from,time\n", "c": "x,y,1\n"})
    assert rows(read_log(folder)) == [("y", "x", 1)]
    with pytest.raises(ValueError, match="a has no header, and that of b may not fit"):
        read_log(saved({"a": "x,y,1\n"}))


def test_a_copy_is_read_once_but_small_parts_may_be_alike(saved):
    small, large = HEADER + "a,b,1\n", HEADER + "c,d,2\n" * 200
    files = {"a.csv": small, "a.csv.gz": gzip.compress(small.encode()), "b.csv": small}
    log = read_log(saved(files | {"may.csv": large, "latest.csv": large}))
    assert log.size == 202
    assert "2 repeated parts left out (a.csv.gz, may.csv)" in log.description


def test_bad_rows_name_their_part_and_their_own_line(saved):
    good, bad = ("a", "b", 1), ("", "c", 2)
    forms = [FORMS[0], FORMS[0], FORMS[3], FORMS[3], FORMS[5], FORMS[5], parquet, parquet]
    folder = saved({f"p{at}": form([good] * at + [bad]) for at, form in enumerate(forms)})
    with pytest.raises(ValueError, match="logs: p0, line 2: src is empty"):
        read_log(folder)
    log = read_log(folder, skip_bad_rows=True)
    assert [(one.line, one.place) for one in log.rejections] == [
        (line, f"p{at}, {unit} {line}")
        for at, (unit, line) in enumerate(
            zip(["line"] * 4 + ["record"] * 2 + ["row"] * 2, [2, 3, 3, 4, 5, 6, 7, 8], strict=True)
        )
    ]


@pytest.mark.parametrize(
    "content",
    ["id,title\n1,Up\n", '{"id": 1}\n', '[{"src": "a"', b"PAR1...", gzip.compress(b"a,b,1")[:-4]],
    ids=["CSV", "JSON Lines", "JSON array", "Parquet", "gzip"],
)
def test_a_part_that_cannot_be_read_stops_the_run_by_name(saved, content):
    with pytest.raises(ValueError, match="logs: second: "):
        read_log(saved({"first": HEADER + "a,b,1\n", "second": content}), skip_bad_rows=True)


def test_dates_are_judged_across_parts(saved, rows):
    noon = datetime(2024, 3, 2, 12, tzinfo=UTC)
    files = {"1": HEADER + "a,b,01/03/2024\n", "2": HEADER + "a,c,13/03/2024\n"}
    log = read_log(saved(files | {"3": parquet([("a", "d", noon)])}), time_zone="Asia/Tokyo")
    assert [(dst, (time - noon.timestamp()) / 3600) for _, dst, time in rows(log)] == [
        ("b", -45),
        ("d", 0),
        ("c", 243),
    ]


def test_a_part_that_pandas_saved_with_floats_has_the_same_ids(saved, rows):
    log = read_log(saved({"1": HEADER + "7,10,1\n", "2": HEADER + "7.0,10,2\n"}))
    assert rows(log) == [("7", "10", 1), ("7", "10", 2)]


def test_graph_keys_may_be_in_the_names_of_folders(saved):
    part = parquet([(1, 2, 3)])
    folder = saved({"team=a%2Fb/0.parquet": part, "team=c/0.parquet": part})
    graphs = read_log(folder, graph_column="team").by_graph()
    assert [(key, log.messages().dst.tolist()) for key, log in graphs] == [("a/b", [2]), ("c", [2])]
    with pytest.raises(ValueError, match="Delta table"):
        read_log(saved({"_delta_log/0.json": "{}"}))


def test_monthly_archives_are_one_mailbox(saved, rows):
    def month(sender, more):
        return (
            f"From x\nFrom: {sender} at x.org (A)\nDate: 1 Jan 1970 00:00:01\n{more}\n\n".encode()
        )

    answer = "In-Reply-To: <1@x>\nMessage-ID: <{}@x>"
    files = {
        "2020-January.txt.gz": gzip.compress(month("a", "Message-ID: <1@x>")),
        "2020-February.txt.gz": gzip.compress(gzip.compress(month("b", answer.format(2)))),
        "2020-April.txt.gz": gzip.compress(month("c", answer.format(3))),
        "2020-April.txt": month("c", answer.format(3)),
        "index.html": "<html>",
    }
    folder = saved(files)
    for source in (folder, sorted(folder.iterdir()), saved(files, "list.zip")):
        assert rows(read_log(source)) == [("b@x.org", "a@x.org", 1), ("c@x.org", "a@x.org", 1)]
    with pytest.raises(ValueError, match=r"a\.csv is a table"):
        read_log([folder, saved({"a.csv": HEADER}, "other") / "a.csv"])


def test_no_output_overwrites_a_part(saved):
    folder = saved({"a.csv": HEADER, "b.csv": HEADER})
    for names in ([folder], [folder / "*.csv"], [folder / "a.csv", folder / "b.csv"]):
        with pytest.raises(ValueError, match="would overwrite the log"):
            Outputs(predictions=folder / "b.csv").check(list(map(str, names)))


def mail(number):
    return (
        f"From: a@x.org\nTo: b{number}@x.org\nDate: Mon, {number} Jan 2024 10:00:00 +0000\n\nhi\n"
    )


def mbox(number):
    return f"From a@x.org Mon Jan  1 00:00:00 2024\n{mail(number)}\n"


def test_no_output_overwrites_an_archive_or_a_mailbox_or_joins_the_log(saved):
    folder, archive = saved({"Inbox": mbox(1)}), saved({"a.csv": HEADER}, "log.zip")
    for name, outputs in (
        (archive / "a.csv", Outputs(save=archive)),
        (folder, Outputs(save=folder / "Inbox")),
        (folder, Outputs(predictions=folder / "new.csv")),
        (folder / "*.csv", Outputs(predictions=folder / "new.csv")),
    ):
        with pytest.raises(ValueError, match="would overwrite the log"):
            outputs.check([str(name)])
    write_report(folder, folder / "report.html", model := LinkPredictor())
    model.save(folder / "model")
    Outputs(report=folder / "report.html", save=folder / "model").check([str(folder)])


def test_mail_is_read_whatever_its_name_and_whatever_zips_lie_beside_it(saved):
    files = {"Attachments": mbox(1), "cur/1700000002.M1P1.mx.log.example.com:2,S": mail(2)}
    log = read_log(saved(files | {"cv.docx": b"PK\x03\x04" + bytes(100)}))
    assert log.messages().dst.tolist() == ["b1@x.org", "b2@x.org"]
    assert "cv.docx" in log.description
    with pytest.raises(ValueError, match=r"b\.zip: cannot unpack"):
        read_log(saved({"a.csv": HEADER, "b.zip": b"PK\x03\x04" + bytes(100)}, "tables"))
