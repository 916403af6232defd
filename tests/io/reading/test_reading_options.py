from dataclasses import fields

import pytest
import typer
from typer.testing import CliRunner

from streamlp import read_log
from streamlp.cli.options.reading import Reading, Source, open_log, with_reading_options
from streamlp.io.reading.options import Options

app = typer.Typer()


@app.command()
@with_reading_options
def times(file: Source, reading: Reading, plus: float = 0) -> None:
    print((open_log(file, reading).messages().time + plus).tolist())


def test_a_command_gets_the_shared_options_beside_its_own():
    arguments = [
        "-",
        "--plus",
        "1",
        "--columns",
        "time,src,dst",
        "--time-unit",
        "min",
        "--skip-bad-rows",
    ]
    result = CliRunner().invoke(app, arguments, input="2 a b\nx1 a b\n")
    assert result.stdout == "[121.0]\n"
    assert "Read 1 message from standard input: space-separated" in result.stderr
    assert 'Skipped line 2: time "x1"' in result.stderr


def test_every_option_of_read_log_is_offered():
    offered = {parameter.name for parameter in typer.main.get_command(app).params}
    # Only a command that keeps graphs apart may take their key.
    assert {field.name for field in fields(Options)} - offered == {"graph_column"}


def test_errors_name_options_as_the_user_types_them_and_quote_the_log_as_it_is():
    text = "a,b,1\na,b,2\na,b,--time-unit\n"
    error = str(CliRunner().invoke(app, ["-"], input=text).exception)
    assert error.endswith("(see --time-unit). To leave it out, use --skip-bad-rows")
    with pytest.raises(ValueError, match=r'"--time-unit".*time_unit=.*skip_bad_rows=True$'):
        read_log(line.split(",") for line in text.split())
