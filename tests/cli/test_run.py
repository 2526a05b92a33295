import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pandas as pd
import pytest

import quantab
from quantab.cli import models
from quantab.cli.reading import delimited
from quantab.evaluation._run import Run

SETUPS = {
    "": lambda frame: {},
    "--delay 20": lambda frame: {"delay": 20},
    "--delay 20 --time time": lambda frame: {"delay": 20},
    "--delay 1.5h --time time": lambda frame: {"delay": timedelta(minutes=90), "times": frame.time},
    "--time time --label-time known": lambda frame: {"times": frame.time, "label_times": frame.known},
    "--delay 20 --key device": lambda frame: {"delay": 20, "keys": frame.device},
    "--delay 30 --self-train": lambda frame: {"delay": 30, "self_train": True},
}


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1)


def guesses(path, model):
    return [guess or None for guess in pd.read_csv(path, dtype=str, keep_default_na=False)[model]]


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("flags", SETUPS)
def test_agrees_with_evaluate(cli, events, flags):
    result = cli(f"run events.csv --json --predictions out.csv {flags}").json
    assert set(result["models"]) == set(models.MODELS) - {"text"}
    for name, scores in result["models"].items():
        X = events[["x", "z", *["device"] * (name == "events" and "--key" not in flags)]]
        report = quantab.evaluate(models.MODELS[name](), X, events.label, probabilities=True, **SETUPS[flags](events))
        assert guesses("out.csv", name) == report.predictions
        assert (scores["accuracy"], scores["recall"]) == (report.accuracy, report.recall)
        assert (result["rows"], result["scored"], result["baselines"]) == (1500, report.scored, report.baselines)
        for score in ("log_loss", "auc", "average_precision", "baseline_log_loss"):
            assert scores[score] == pytest.approx(getattr(report, score))
    assert (result["missing_values"], result["rows_without"]["label"]) == (
        events.z.isna().sum(),
        events.label.isna().sum(),
    )


@pytest.mark.parametrize("flags", SETUPS)
def test_two_halves_give_the_predictions_of_the_whole(cli, events, flags):
    events[:777].to_csv("first.csv", index=False)
    events[777:][events.columns[::-1]].rename(columns=str.upper).to_parquet("second.parquet")
    cli(f"run events.csv --predictions whole.csv {flags}")
    cli(f"run first.csv --predictions 1.csv --save state {flags}")
    cli("run second.parquet --predictions 2.csv --resume state")
    cli(f"run second.parquet --predictions again.csv --resume state --save state {flags}")
    whole, first, second, again = (Path(f"{n}.csv").read_text().splitlines() for n in ("whole", 1, 2, "again"))
    assert first + second[1:] == whole
    assert again == second
    assert "1,500, with" in cli("inspect state").out


def test_a_run_saved_by_the_first_release_continues(cli):
    """kept-run.qtab is from the rows of `first`, with `flags` and --save. It is never written anew."""
    header, first = "t,k,x,label\n", "13/01/2024,u,1,a\n14/01/2024,u,9,b\n31/01/2024,u,20,c\n"
    second = "01/02/2024,u,19,c\n02/02/2024,u,-1,a\n03/02/2024,u,19,c\n"
    flags = "--time t --delay 2d --key k --missing -1 --model anti-bayes"
    Path("whole.csv").write_text(header + first + second)
    Path("second.csv").write_text(header + second)
    cli(f"run whole.csv {flags} --predictions whole.out")
    cli("run second.csv --predictions second.out --resume", Path(__file__).with_name("kept-run.qtab"))
    assert guesses("second.out", "anti-bayes") == ["b", None, "c"]
    assert Path("second.out").read_text().splitlines()[1:] == Path("whole.out").read_text().splitlines()[4:]


def test_a_saved_run_gives_its_models_to_python(cli, events):
    cli("run events.csv --features x --model nearest-mean --save state")
    assert set(quantab.load("state").models["nearest-mean"].classes) == {"low", "mid", "high"}


def test_a_class_that_has_all_the_scored_rows_has_a_plain_share(cli, tmp_path):
    (tmp_path / "same.csv").write_text("x,label\n1.5,a\n2.5,b\n3.5,b\n")
    assert "'b', 100% of those scored" in cli("run same.csv").out


def test_the_table_says_what_was_taken_and_left(cli, events):
    result = cli("run events.csv --delay 20")
    lines = [" ".join(line.split()) for line in result.out.splitlines()]
    report = quantab.evaluate(quantab.AntiBayes(), events[["x", "z"]], events.label, delay=20, probabilities=True)
    rarest = events.label[20:].value_counts().idxmin()
    odds = f"{report.log_loss:.4f} {report.auc:.3f} {report.average_precision[rarest]:.3f}"
    assert {
        "label label",
        "features x, z",
        "categories device (only events sees them)",
        "left out time, known (times)",
        f"{events.z.isna().sum()} missing feature values",
        f"{events.label.isna().sum()} rows without a label (not scored)",
        f"anti-bayes {report.accuracy:.3f} {report.balanced_accuracy:.3f} {report.kappa:.3f} {odds}",
        f"baseline: last label known {report.baselines['last_label']:.3f}",
    } <= set(lines)
    assert result.err == ""


def test_scores_that_mislead_draw_a_remark(cli):
    Path("in.csv").write_text("noise,answer,label\n" + "5,0,a\n5,1,b\n5,0,a\n" * 3000)
    assert "Nearly every guess is right" in cli("run in.csv --model anti-bayes").out
    assert "No model here beats" in cli("run in.csv --model anti-bayes --features noise").out


def test_parameters(cli, events):
    spec = "anti-bayes:p=0.2,rate=none,method=mdumiqe,shift=100"
    model = quantab.AntiBayes(0.2, method="mdumiqe", shift=100)
    scores = cli(f"run events.csv --features x --json --model {spec} --model anti-bayes").json["models"]
    assert scores[spec]["accuracy"] == quantab.evaluate(model, events.x, events.label).accuracy
    assert scores[spec] != scores["anti-bayes"]


def test_a_pool_of_another_model(cli, events):
    spec = "pool:base=anti-bayes,base.rate=0.1,select=active,batch-size=25"
    model = quantab.ConceptPool(quantab.AntiBayes(rate=0.1), select="active", batch_size=25)
    scores = cli(f"run events.csv --features x --json --model {spec} --plot out.svg --save state").json["models"]
    assert scores[spec]["accuracy"] == quantab.evaluate(model, events.x, events.label).accuracy
    assert "The concept that the pool answers with" in Path("out.svg").read_text()
    assert f"{quantab.load('state').models[spec].concepts.size}, of which number" in cli("inspect state").out


def test_rows_that_lack_something_keep_their_line_and_are_counted(cli):
    Path("in.csv").write_text("k,x,label\nu,1,a\nu,9,b\nu,,a\n,,\nu,8,\nu,2,a\n,1,a\n")
    result = cli("run in.csv --key k --model nearest-mean --json --predictions out.csv").json
    assert guesses("out.csv", "nearest-mean") == [None, "a", None, "b", "a", None]
    assert (result["rows"], result["scored"], result["empty_rows"]) == (6, 3, 1)
    assert result["rows_without"] == {"label": 1, "features": 1, "key": 1}


def test_missing_words_may_start_with_a_hyphen(cli):
    Path("in.csv").write_text("x,label\n1,a\n--,b\n-inf,b\n2,a\n")
    assert "with =" in cli("run in.csv --missing -inf", status=2).err
    assert cli("run in.csv --missing=-inf --missing=-- --json").json["missing_values"] == 2


def test_a_feature_may_have_a_comma_in_its_name(cli):
    Path("in.csv").write_text("x;Temp, C;y;label\n1;2;3;a\n4;5;6;b\n")
    assert """--features '"Temp, C"'""" in cli("run in.csv --features", "Temp, C", status=2).err
    assert cli("run in.csv --json --features", 'x, "Temp, C"').json["columns"]["features"] == ["x", "Temp, C"]


def test_sorting_gives_the_sorted_files_result(cli, events):
    events = events.drop_duplicates("time").reset_index(drop=True)
    events.to_csv("sorted.csv", index=False)
    shuffled = events.sample(frac=1, random_state=0)
    shuffled.to_csv("shuffled.csv", index=False)
    flags = "--time time --delay 1h --key device"
    assert "--sort" in cli(f"run shuffled.csv {flags}", status=2).err
    assert cli(f"run shuffled.csv {flags} --sort --predictions out.csv.gz").out == cli(f"run sorted.csv {flags}").out
    assert shuffled.index[pd.read_csv("out.csv.gz").row - 1].tolist() == events.index.tolist()


def test_labels_and_keys_stay_text(cli):
    labels = ["=1+1", "@cmd", "-1", "[red]x[/red]", "$\\frac{$", "_hidden", "<b>&", "\x1b[31m"]
    frame = pd.DataFrame({"[bold]x\x1b[0m": range(80), "key": "+key", "label": labels * 10})
    frame.to_csv("in.csv", index=False)
    out = cli("run in.csv --key key --predictions out.csv --plot out.svg").out
    assert "[bold]x\\x1b[0m" in out
    assert guesses("out.csv", "label")[:8] == ["'=1+1", "'@cmd", *labels[2:]]
    assert set(guesses("out.csv", "key")) == {"'+key"}
    assert "=1+1" not in guesses("out.csv", "anti-bayes")
    for text in ("$\\frac{$", "_hidden", "&lt;b&gt;&amp;"):
        assert f"<!-- {text} -->" in Path("out.svg").read_text()


MISTAKES = {
    "": "required",
    "run": "FILE",
    "run nothing.csv": "cannot read nothing.csv",
    "run . --predictions out.csv": "in a folder of input",
    "run - -": "only once",
    "run events.csv --time time --time-format dd/MM/yyyy": "pattern of strptime",
    "run events.csv --separator ::": "one ASCII character",
    "run events.csv --dely 3": "--dely",
    "run events.csv --delay=-3": "--delay '-3'",
    "run events.csv --delay 2.5": "whole rows",
    "run events.csv --delay 3months --time time": "--delay '3months'",
    "run events.csv --delay 90min": "needs --time",
    "run events.csv --label-time known": "needs --time",
    "run events.csv --sort": "needs --time",
    "run events.csv --delay 3 --time time --label-time known": "not both",
    "run events.csv --time known --label-time time --sort": "row 2, column 'time'",
    "run events.csv --features ,": "no column",
    "run events.csv --features device --model auto": "row 2, column 'device'",
    "run events.csv --features known": "row 2, column 'known'",
    "run events.csv --features device --model auto --model events": "only categories",
    "run events.csv --categories devise": "did you mean 'device'",
    "run events.csv --categories label": "is the label",
    "run events.csv --exclude label": "is the label",
    "run events.csv --exclude x --features x": "another flag asks for",
    "run events.csv --exclude x,z,device": "no column of numbers or categories",
    "run events.csv --model events:texts=x": "--text",
    "run events.csv --model events:categories=x": "--categories",
    "run events.csv --probabilities": "needs --predictions",
    "run events.csv --default-label low": "needs --ttl",
    "run events.csv --ttl 1h": "needs --time",
    "run events.csv --time time --ttl 20": "--ttl '20'",
    "run events.csv --time time --ttl 1h --delay 2h": "longer than --ttl",
    "run events.csv --time time --ttl 1h --key device --self-train": "--self-train with --key",
    "run events.csv --weight x --model auto": "cannot take --weight",
    "run events.csv --weight z --model events": "from 0 up",
    "run events.csv --weight device --model events": "as --weight needs",
    "run events.csv --labels events.csv": "needs --id",
    "run events.csv --labels nothing.csv --id time": "--labels nothing.csv: cannot read",
    "run events.csv --id z": "every row needs one",
    "run events.csv --model forest": "anti-bayes, nearest-mean",
    "run events.csv --model anti-bayes:0.1": "anti-bayes:A=1",
    "run events.csv --model anti-bayes:speed=1": "it has p, rate",
    "run events.csv --model anti-bayes:rate=fast": "rate",
    "run events.csv --model anti-bayes:p=7": "p must",
    "run events.csv --model anti-bayes:method=dumiqe,shift=-100": "column 'x'",
    "run events.csv --model naive-bayes:kind=bernoulli": "row 2: column 'x' must be 0 or 1",
    "run events.csv --model pool:base=auto": "base",
    "run events.csv --model text": "needs --text",
    "run events.csv --text device --model auto": "text:model=NAME",
    "run events.csv --text device --model text:model.rate=0.1": "needs model=NAME",
    "run events.csv --plot out.txt": ".png",
    "run events.csv --plot nowhere/out.png": "folder",
    "run events.csv --predictions ./events.csv": "overwrite the input",
    "run events.csv --predictions out --save out": "overwrite the file of --save",
    "run events.csv --save .": "is a folder",
    "run events.csv --resume nothing": "nothing: No such file",
    "run events.csv --resume events.csv": "not a quantab snapshot",
    "inspect events.csv": "not a quantab snapshot",
    "demo --plot out": ".png",
}


@pytest.mark.parametrize("command", MISTAKES)
def test_a_mistake_is_one_line(cli, events, command):
    assert MISTAKES[command] in cli(command, status=2).err
    assert os.listdir() == ["events.csv"]


def test_a_continuous_label_is_named_as_the_cause(cli):
    Path("in.csv").write_text("x,price\n" + "".join(f"1,{row / 7}\n" for row in range(5000)))
    said = cli("run in.csv", status=2).err
    assert "'price' looks continuous" in said
    assert "4,096" in said


def test_keys_that_differ_only_by_case_draw_a_warning(cli):
    Path("in.csv").write_text("k,x,label\n" + "ewr,1,a\nEWR,2,b\n" * 3)
    assert "keys 'ewr' and 'EWR' differ only by case" in cli("run in.csv --key k").err


def test_resuming_refuses_another_setup(cli, events):
    cli("run events.csv --time time --delay 1h --save state")
    released = ("--delay 2h", "--features x", "--key device", "--model anti-bayes", "--self-train")
    for flags in (*released, "--categories x", "--exclude device", "--ttl 1d", "--default-label low", "--weight z"):
        assert f"{flags.split()[0]} differs" in cli(f"run events.csv --resume state {flags}", status=2).err
    assert "last row of the resumed run" in cli("run events.csv --resume state", status=2).err
    run = quantab.load("state")
    for settings in ({}, {**run._settings, "rows": "many"}, {**run._settings, "columns": {"label": 3}}):
        quantab.save(Run(run._replays, settings), "altered")
        assert "altered" in cli("run events.csv --resume altered", status=2).err
    quantab.save(quantab.AntiBayes(), "model")
    assert "AntiBayes" in cli("run events.csv --resume model", status=2).err


@pytest.mark.usefixtures("small_chunks")
def test_a_run_that_stops_leaves_the_old_files(cli, events):
    cli("run events.csv --predictions out.csv --save state")
    with open("events.csv", "a") as file:
        file.write("2025-01-01,2025-01-01,oops,1,a,low\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "row 1502" in cli("run events.csv --predictions out.csv --resume state --save state", status=2).err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def python(*arguments, **options):
    environment = {**os.environ, "PYTHONPATH": str(Path(quantab.__file__).parents[1])}
    return subprocess.run([sys.executable, *arguments], env=environment, text=True, check=False, **options)


def test_as_a_process_on_a_pipe(events):
    done = python("-m", "quantab", "run", "-", input=events.to_csv(), capture_output=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "anti-bayes" in done.stdout


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar(events, tmp_path, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = os.openpty()
    done = python("-m", "quantab", "run", tmp_path / "events.csv", "--json", stdout=subprocess.PIPE, stderr=terminal)
    assert done.stdout.startswith('{"rows": 1500')
    assert b"1,500 rows" in os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)


def test_without_the_extra_it_says_how_to_install_it(tmp_path):
    quantab.save(quantab.AntiBayes(), tmp_path / "state")
    script = (
        "import sys; sys.modules.update(pyarrow=None, rich=None); from quantab.cli import main;"
        "print(main(['demo']), main(['run', 'x']), main(['inspect', 'state']))"
    )
    done = python("-c", script, capture_output=True, cwd=tmp_path)
    assert done.stdout.endswith("2 2 0\n")
    assert done.stderr.count('pip install "path/to/quantab[cli]"\n') == done.stderr.count("\n") == 2


def test_real_streams(cli, data):
    pair = "--model anti-bayes --model nearest-mean --json"
    scores = cli(f"run {pair} --delay 20", data / "temp_sweden_noon_pair.csv.gz").json["models"]
    assert [round(model["accuracy"], 3) for model in scores.values()] == [0.586, 0.568]
    flags = "--features dep_delay --time time --label-time label_time"
    scores = cli(f"run {pair} {flags}", data / "flights.csv.gz").json["models"]
    assert [model["accuracy"] for model in scores.values()] == pytest.approx([0.845, 0.890], abs=0.002)
    sparse, dense = (cli(f"run {pair}", data / name).json for name in ("elist.arff", "elist.csv.gz"))
    assert sparse["models"] == dense["models"]


def test_saved_models_know_the_features_names(cli, events):
    cli("run events.csv --save state")
    frame = events[["x", "z"]]
    trained = quantab.load("state").models
    for model in trained.values():
        assert list(model.classify_many(frame[["z", "x"]])) == list(model.classify_many(frame.to_numpy()))
    model = quantab.loads(quantab.dumps(trained["events"]))
    assert model.probabilities([1, 2]) == model.probabilities({"z": 2, "x": 1}) != model.probabilities({})
    with pytest.raises(ValueError, match="has length 1"):
        model.classify([1])


def test_save_replaces_only_a_snapshot_or_an_empty_file(cli, events):
    Path("other.csv").write_text("x,label\n")
    assert "not a snapshot" in cli("run events.csv --save other.csv", status=2).err
    assert Path("other.csv").read_text() == "x,label\n"
    Path("state").touch()
    for _ in range(2):
        cli("run events.csv --save state")


def test_unlikely_columns_get_a_warning(cli, events):
    events[:200].assign(order=range(1000, 1600, 3)).to_csv("orders.csv", index=False)
    assert "'order' is a feature, but" in cli("run orders.csv").err
    assert not cli("run orders.csv --features order,x --key device").err
    said = cli("run orders.csv --features x --label known").err
    assert f"'known' has {events.known[:200].nunique()} different values" in said
    assert "most keys in column 'time' have one row" in cli("run orders.csv --features x --key time").err


def test_texts_have_any_number_of_classes(cli):
    Path("posts.csv").write_text("post,label\n" + "fine,ok\nleak,alarm\nbuy,spam\n" * 3)
    assert list(cli("run posts.csv --text post --json").json["models"]["text"]["recall"]) == ["alarm", "ok", "spam"]
    cli("run posts.csv --text post --missing spam --save state")
    assert quantab.load("state").models["text"].classes == ("ok", "alarm")


def test_a_quick_run_has_the_same_guesses_and_nothing_of_probabilities(cli, events):
    full, quick = (cli(f"run events.csv --delay 9 --json {flags}").json for flags in ("", "--quick"))
    for name, scores in quick["models"].items():
        assert scores["confusion"] == full["models"][name]["confusion"]
        assert (scores["log_loss"], scores["auc"], quick["alarms"]) == (None, None, None)
    assert "alarms" not in cli("run events.csv --quick").out
    for flags in ("--predictions p.csv --probabilities", "--plot out.png"):
        assert "--quick" in cli(f"run events.csv --quick {flags}", status=2).err
