import json

import pytest

from streamlp import LinkPredictor, backfill
from streamlp.parallel.backfills import Backfill, file_name
from streamlp.simulation import simulate
from streamlp.snapshot import read_notes

KEYS = ["north", "North", "../up", "a/b", "..", "NUL", "東京", "untrained", "x" * 900]
STREAM = simulate(900, 30)
TABLE = STREAM._asdict() | {"team": KEYS * 100}


def test_each_graph_gets_the_model_of_its_messages_alone(tmp_path):
    folder = tmp_path / "made" / "here"
    graphs = backfill(TABLE, folder, LinkPredictor(seed=2), graph_column="team")
    assert set(graphs) == set(KEYS)
    assert {file.parent for file in tmp_path.rglob("*.*")} == {folder}
    assert len({file.name.lower() for file in folder.iterdir()}) == len(KEYS) + 2
    for i, key in enumerate(KEYS):
        own, alone = STREAM.take(slice(i, None, len(KEYS))), LinkPredictor(seed=2)
        alone.learn_many(*own)
        path = Backfill(folder).snapshot(key)
        assert graphs[key] == (path.name, 100, alone.n_nodes, alone.n_links)
        assert LinkPredictor.load(path).recommend("1") == alone.recommend("1")
        assert read_notes(path) == {"graph": key}
    newcomer = LinkPredictor.load(Backfill(folder).snapshot("south"))
    assert (newcomer.seed, newcomer.n_messages) == (2, 0)


def test_a_folder_in_use_is_left_alone_and_an_unfinished_one_is_known(tmp_path):
    def failing(function, jobs):
        yield function(jobs[0])
        raise ConnectionError

    with pytest.raises(ConnectionError):
        backfill(TABLE, tmp_path, mapper=failing, graph_column="team")
    with pytest.raises(ValueError, match="not the folder of a finished"):
        Backfill(tmp_path)
    with pytest.raises(ValueError, match="new or empty folder"):
        backfill(TABLE, tmp_path, graph_column="team")
    assert len(list(tmp_path.iterdir())) == 1


def test_the_command_uses_local_processes(streamlp, tmp_path):
    (tmp_path / "log.csv").write_text("a,b,1,[red]\nb,c,2,[red]\na,b,3,blue\n")
    command = ("backfill", "log.csv", "--out", "out", "--undirected")
    assert "--graph-column" in streamlp(*command)[2]
    code, out, _ = streamlp(*command, "--columns", "src,dst,time,graph", "--workers", 2)
    assert code == 0
    assert out.split()[-8:] == ["[red]", "2", "3", "2", "blue", "1", "2", "1"]
    index = json.loads((tmp_path / "out" / "graphs.json").read_text())
    assert index["graphs"]["blue"]["file"] == file_name("blue")
    assert not LinkPredictor.load(tmp_path / "out" / file_name("blue")).directed
