import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamlp import read_log
from streamlp.io.reading import delimited

EXPECTED = [("007", "Björn", 10), ("NA", "7", 20)]

SAME_MESSAGES = {
    "clean": "src,dst,time\n007,Björn,10\nNA,7,20\n",
    "no header": "007,Björn,10\nNA,7,20",
    "tabs": "src\tdst\ttime\n007\tBjörn\t10\nNA\t7\t20\n",
    "bars": "src|dst|time\n007|Björn|10\nNA|7|20\n",
    "spreadsheet": "\ufeffLog, May;;\r\n;;\r\nFrom;To;Sent\r\n007;Björn;10\r\nNA;7;20\r\n;;\r\n",
    "sep line": "sep=;\nsrc;dst;time\n007;Björn;10\nNA;7;20\n",
    "mixed line ends": "src,dst,time\r007,Björn,10\r\nNA,7,20\n",
    "blank lines": "\nsrc,dst,time\n\n007,Björn,10\n   \nNA,7,20\n\n\n",
    "all quoted": '"src","dst","time"\n"007","Björn","10"\n"NA","7","20"\n',
    "padded": 'SRC , Dst , Time \n 007, "Björn", 10\nNA ,7\xa0,20 \n',
    "other order": "Time Stamp,note,target_id,source_id\n10,,Björn,007\n20,hi,7,NA\n",
    "trailing separator": "src,dst,time\n007,Björn,10,\nNA,7,20,\n",
    "trailing separator, no header": "007,Björn,10,\nNA,7,20,\n",
    "remark only": "src,dst,time,note\n007,Björn,10,\n,,,checked\nNA,7,20,\n",
    "separate accent": "src,dst,time\n007,Bjo\u0308rn,10\nNA,7,20\n",
    "text over lines": 'src,dst,body,time\n007,Björn,"Hi,\n\n# ""you""\n",10\nNA,7,,20\n',
    "stray quote": 'src,dst,time,subject\n007,Björn,10,"Hi" there\nNA,7,20,6" nails\n',
    "unquoted TSV": 'src\tdst\ttime\tsubject\n007\tBjörn\t10\t"Hi\nNA\t7\t20\t6"\n',
    "aligned": "  007 \t Björn   10\n   NA       7   20  \n",
    "SNAP": "# Messages from A to B, by time\n# Nodes: 4\n007 Björn 10\n#3 4 15\nNA 7 20\n",
    "header in a comment": "# time from to\n10 007 Björn\n20 NA 7\n",
    "KONECT": "% asym positive\n% 2 4 4\n007 Björn 1 10\nNA 7 1 20\n",
    "DyGLib": ",u,i,ts,label,idx\n0,007,Björn,10.0,0,1\n1,NA,7,20.0,0,2\n",
}


@pytest.mark.parametrize("text", SAME_MESSAGES.values(), ids=SAME_MESSAGES)
def test_ways_of_saving_give_the_same_messages(read, rows, text):
    assert rows(read(text)) == EXPECTED


def test_ids_stay_as_typed(read, rows):
    log = read("1,01,1\n001,NA,2\nnull,1.0,3\n#general,=1+1,4\n%,#,5\n")
    assert [row[:2] for row in rows(log)] == [
        ("1", "01"),
        ("001", "NA"),
        ("null", "1.0"),
        ("#general", "=1+1"),
        ("%", "#"),
    ]


def test_a_column_saved_as_floats_names_the_same_nodes_as_the_other(read, rows):
    assert rows(read("src,dst,time\n1,2.0,1\n2,1.0,2\n")) == [("1", "2", 1), ("2", "1", 2)]


def test_the_description_says_how_the_file_was_read(read):
    assert read("Export\n\nFrom;To;Sent\na;b;13.03.2024\n").description.endswith(
        "log: semicolon-separated, header on line 3; src = 'From', dst = 'To', time = 'Sent'; "
        "dates as %d.%m.%Y, in UTC unless they say otherwise"
    )


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("10 x Björn 007\n20 y 7 NA\n", {"columns": "time,_,dst,src"}),
        ("start,end,days\n007,Björn,10\nNA,7,20\n", {"columns": ["src", "dst", "time"]}),
        ("to,from,time\n007,Björn,10\nNA,7,20\n", {"columns": "src,dst,time"}),
        (
            "Title,,\nWer,Wem,Wann\n007,Björn,10\nNA,7,20\n",
            {"src_column": "wer", "dst_column": "Wem", "time_column": "WANN"},
        ),
        ("from,to,date,ts\n007,Björn,1,10\nNA,7,1,20\n", {"time_column": "ts"}),
    ],
)
def test_options_name_the_columns(read, rows, text, options):
    assert rows(read(text, **options)) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "Time,To,From,Date\n00:01:00,b,a,1970-01-02\n",
        "a b 1970-01-02 00:01:00\n",
        '"1970-01-02 00:01:00" a b\n',
    ],
)
def test_a_date_is_found_with_its_clock(read, rows, text):
    assert rows(read(text)) == [("a", "b", 86_460)]


def edge_list(row):
    return "".join(" ".join(map(str, row(i))) + "\n" for i in range(40))


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("1 2 3 4\n5 6 7 8\n", "columns="),
        ("1 2\n3 4\n", "columns="),
        ("1700000000 1 2\n1700000020 2 3\n", "third column.*columns="),
        (edge_list(lambda i: (1000 + 20 * i, 200 + i % 9, 200 + i % 7)), "like ids.*columns="),
        (edge_list(lambda i: (i, i + 1, 1 + i % 3)), "weights or times.*columns="),
        ("% sym positive\n1 2 5\n", "KONECT file has no times"),
        ("0,1,2\n5,6,1700000000\n", "columns="),
        ("start,end,days\n1,2,3\n", "'start', 'end', 'days'.*src_column="),
        ("from,an,time,product\na,b,1,c\n", "dst_column="),
        ("source,target,value\n1,2,3\n", "time_column="),
        ("from,to,date,ts\na,b,1,2\n", "'date' or 'ts'.*time_column="),
        ("from,sender,to,time\na,b,c,2\n", "'from' or 'sender'.*src_column="),
        ("src,dst,time\n1,a,b,5\n2,a,b,6\n", "header names 3 columns.*columns="),
        ("", "no messages"),
        ("# nothing yet\n", "no messages"),
        ("src,dst,time\n", "no messages"),
        ("hello\n", "found no columns"),
    ],
)
def test_doubtful_columns_are_refused(read, text, remedy):
    with pytest.raises(ValueError, match=remedy):
        read(text)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,b,soon,1,", 'time "soon"'),
        ("a,b,nan,1,", 'time "nan"'),
        ("a,b,,1,", "time is missing"),
        (" ,b,3,1,", "src is empty"),
        ("a,b,3,0,", 'weight "0" is not a positive number'),
        ("a,b,3,inf,", 'weight "inf"'),
        ("a,b@x.org; c@x.org,3,1,", "dst_separator="),
        ("a,b", "expected 5 fields, found 2"),
        ("Doe, Jo,b,3,1,hi", "expected 5 fields, found 6"),
        ('a,"b,3,1,', "a quote is never closed"),
        ("a,\x1b[2Jb,3,1,", "control character"),
    ],
)
def test_a_bad_row_is_named_by_its_line_or_skipped(read, rows, row, cause):
    text = (
        f'Title\nsrc,dst,time,weight,body\n\na,b,1,1,"two\nlines"\n{row}\nc,d,5,1,"x"\ne,f,6,1,\n'
    )
    with pytest.raises(ValueError, match=f"line 6: .*{cause}.*skip_bad_rows="):
        read(text)
    log = read(text, skip_bad_rows=True)
    assert rows(log) == [("a", "b", 1), ("c", "d", 5), ("e", "f", 6)]
    assert (log.rejected, log.rejections[0].line) == (1, 6)


def test_lines_are_counted_far_into_a_large_file(read):
    with pytest.raises(ValueError, match="line 3000001: time"):
        read("a b 1700000000\n\n" * 1_500_000 + "a b soon\n")


def test_weights_and_decimal_commas(read):
    log = read("from;to;time;weight\na;b;1,5;2,5\na;b;2;\n")
    assert log.messages().time.tolist() == [1.5, 2]
    assert log.messages().weight.tolist() == [2.5, 1]


def test_several_recipients_in_one_field(read, rows):
    log = read("from,to,time\na,c; b;,1\n", dst_separator=";")
    assert rows(log) == [("a", "c", 1), ("a", "b", 1)]


def test_an_endless_line_is_refused(read):
    with pytest.raises(ValueError, match="longer than the limit"):
        read("a,b,1\n" + "x" * 2**24)


IDS = st.text("ab01é,;'\" |", min_size=1, max_size=5).filter(lambda id: id == id.strip())


@given(
    table=st.lists(st.tuples(IDS, IDS, st.text('a,;"\n #'), st.integers(0, 5)), min_size=1),
    separator=st.sampled_from(",;|"),
    chunk=st.integers(1, 40),
)
def test_reads_whatever_the_csv_module_writes(tmp_path_factory, table, separator, chunk):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("src", "dst", "body", "time"), *table])
    path = tmp_path_factory.mktemp("csv") / "log.csv"
    path.write_bytes(text.getvalue().encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_CHUNK", chunk)
        src, dst, time, _ = read_log(path).messages()
    expected = sorted(((a, b, t) for a, b, _, t in table), key=lambda row: row[2])
    assert list(zip(src, dst, time, strict=True)) == expected


@pytest.mark.parametrize(
    "text",
    [
        '#TYPE MessageTrace\n"Received","SenderAddress","RecipientAddress","ToIP","EndDate"\n'
        '"1/13/1970 12:00:00 AM","1","2","","1/14/1970 12:00:00 AM"\n',
        "From,To,Created,Received\n1,2,1036800,5\n",
        "userId,movieId,rating,timestamp\n1,2,4.5,1036800\n",
        "user_id,item_id,timestamp,state_label,comma_separated_list_of_features\n"
        "1,2,1036800.0,0,0.1,-0.3,10.7\n",
    ],
    ids=["Exchange", "created before received", "MovieLens", "JODIE"],
)
def test_well_known_headings(read, rows, text):
    assert rows(read(text)) == [("1", "2", 1036800)]


def test_jodies_users_are_not_its_items(read):
    header = "user_id,item_id,timestamp,state_label,comma_separated_list_of_features\n"
    log = read(header + "0,0,0.0,0,0.1,0.2\n1,0,36.0,0,0.3,0.4\n1,1,77.0,0,0.5\n")
    assert log.size == 3
    with pytest.raises(ValueError, match="bipartite"):
        log.check_kinds(bipartite=False)


def test_of_zeeks_logs_the_connections_are_read(saved, rows):
    def log(*lines):
        return (
            "#separator \\x09\n#set_separator\t,\n#unset_field\t-\n#open\t2024-03-01-00-00-00\n"
            "#fields\tts\tuid\tid.orig_h\tid.orig_p\tid.resp_h\tservice\n"
            f"#types\ttime\tstring\taddr\tport\taddr\tstring\n{''.join(lines)}#close\t2024-03-01\n"
        )

    first, second = "1.5\tC1\t10.0.0.1\t5\tfe80::1\t-\n", "2.5\tC2\t10.0.0.2\t5\t10.0.0.1\tdns\n"
    files = {"conn.00.log": log(), "conn.01.log": log(first) + log(second), "dns.log": log(second)}
    files["conn.log"] = '{"ts":3.5,"id.orig_h":"10.0.0.3","id.orig_p":5,"id.resp_h":"10.0.0.1"}'
    found = read_log(saved(files))
    assert rows(found) == [
        ("10.0.0.1", "fe80::1", 1.5),
        ("10.0.0.2", "10.0.0.1", 2.5),
        ("10.0.0.3", "10.0.0.1", 3.5),
    ]
    assert "left out (dns.log)" in found.description
