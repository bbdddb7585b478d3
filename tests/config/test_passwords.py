import os
import traceback
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pcalab
from helpers import LOGINS, all_runs, files_with, free_port
from pcalab.api import Failure, UserError
from pcalab.base.passwords import redact
from pcalab.config.compose import composing
from pcalab.config.request import Request
from pcalab.registry.host import installed

ODBC = "mssql+pyodbc:///?odbc_connect="
FORMS = [
    ("postgresql://me:{}@db:5432/x", "s3c"),
    ("postgresql://me@srv:{}@db/x", "s3c@r/e:t#?"),
    ("postgresql://me:{}@db/x", "s3c r,e't(1)"),
    ("redis://:{}@db", "s3c"),
    *(("https://{}@lab.org:8/x", token) for token in ["s3c", "s3c.r-e_t", "s3c+r%2Fet==", "s3c@t"]),
    ("HTTP://{}@[::1]:8", "s3c"),
    ("https://{0}:{0}@lab/x", "s3c"),
    ("tcp://{}@lab:8786", "s3c"),
    ("s3://{}@bucket/x", "s3c"),
    ("postgresql://me@db:1/x?password={}", "s3c@ret"),
    ("postgresql://db/x?sslmode=require&sslpassword={}&a=b", "s3c;ret"),
    *((f"https://db/x?a=1&{key}={{}}", "s3c") for key in "PWD passwd token secret api_key".split()),
    (ODBC + "DRIVER=ODBC Driver 18;PWD={};UID=me", "s3c ret"),
    (ODBC + "UID=me;PWD={};A=b", "{s3c;r}}et}"),
    (ODBC + "UID%3Dme%3BPWD%3D{}%3BA%3Db", "s3c%40ret"),
    (ODBC + "UID%3Dme%3BPWD%3D{}%3BA%3Db", quote("{s3c;ret}")),
]


@pytest.mark.parametrize(("form", "secret"), FORMS)
def test_a_secret_is_hidden_and_still_reaches_the_job(form, secret):
    uri, hidden = form.format(secret), form.format("***")
    assert redact(uri) == redact(hidden) == hidden
    assert redact(f"The store at {uri} failed: no.") == f"The store at {hidden} failed: no."
    before = dict(os.environ)
    with composing(Request([f"tracking.uri={uri}"]), installed()) as composer:
        assert composer.jobs()[0].config["tracking"]["uri"] == uri
        assert "s3c" not in str(composer.first) + composer.show("job", resolve=True)
    assert dict(os.environ) == before


@given(st.text("ab1@:/#?%&;=,'\"\\()[]{}$密", min_size=1))
def test_any_password_before_the_host_is_hidden(password):
    assert redact(f"mysql://me:{password}Z@db/x") == "mysql://me:***@db/x"


@given(st.text("ab1@%&;=,'+.-_~()*!$密", min_size=1), st.sampled_from(["", ":", ":x-oauth-basic"]))
def test_any_token_in_place_of_the_user_is_hidden(token, password):
    hidden = "https://***:***@lab/x" if password else "https://***@lab/x"
    assert redact(f"见https://{token}{password}@lab/x") == f"见{hidden}"


@pytest.mark.system
@pytest.mark.parametrize("login", [*LOGINS, "me:s3cret/x", "a.s3cret/x"])
@pytest.mark.parametrize("scheme", ["https://", "tcp://"])
def test_a_failed_connection_leaves_no_trace_of_a_secret(cli, folder, monkeypatch, scheme, login):
    def refuse(*address, **options):
        raise ConnectionRefusedError(f"Nobody answers at {address}")

    if login == "a.s3cret/x":  # the host would be a.s3cret, and no test may look that name up
        monkeypatch.setattr("socket.getaddrinfo", refuse)
        scheme = "http://"
    uri = f"{scheme}{login}@127.0.0.1:{free_port()}"
    with pytest.raises((UserError, Failure)) as caught:
        pcalab.run("data=iris", tracking={"uri": uri})
    said = [repr(caught.value), *traceback.format_exception(caught.value)]
    status = 2 if caught.type is UserError else 1
    said.append(cli("run", "data=iris", f"tracking.uri={uri}", status=status).err)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    said += [cli(command, status=status).err for command in ("run", "compare", "ui")]
    assert "***" in said[0]
    assert "s3cret" not in "".join(said)
    assert files_with("s3cret", folder) == []


@pytest.mark.parametrize("login", [*LOGINS, "https//s3cret", "//s3cret"])
def test_a_login_without_a_scheme_is_refused_and_not_repeated(cli, folder, login):
    message = cli("run", "data=iris", f"tracking.uri='{login}@127.0.0.1:1'", status=2).err
    assert "no scheme" in message
    assert "s3cret" not in message
    assert files_with("s3cret", folder) == []


@pytest.mark.parametrize("login", LOGINS)
def test_an_error_in_python_has_no_secret_of_the_data_s_address(login):
    with pytest.raises(UserError) as caught:
        pcalab.analyze(f"https://{login}@127.0.0.1:1/t.csv")
    assert "s3cret" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "text",
    [
        "sqlite:///C:/a@b/mlflow.db",
        r"C:\runs\a:b@c",
        "http://127.0.0.1:5000 is down. Ask me@lab.org",
        "http://127.0.0.1:5000/#/compare-runs?runs=[1]&experiments=[2]",
        "postgresql://me@db:5432/x?sslmode=require",
        "a;token=3",
        "models:/wine@best",
        "http://lab/temp@25C",
        "abfs://container@account.dfs.core.windows.net/x.csv",
        "gs://anonymous@bucket/x.csv",
        "s3://bucket/a@b.csv",
        "https://lab.org/@me?mail=me@lab.org",
    ],
)
def test_other_text_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "words",
    [
        ["run", "--cfg", "all", "dask.address=tcp://me:s3c@db:1"],
        ["run", "--cfg", "hydra", "tracking.uri=postgresql://db/x?password=s3c"],
        ["run", "--cfg", "job", "--resolve", "+tracking.tags={a:'http://db?token=s3c'}"],
    ],
)
def test_the_shown_config_has_no_secret(cli, words):
    shown = cli(*words).out
    assert "***" in shown and "s3c" not in shown


@pytest.mark.parametrize(
    "words",
    [
        ["run", "https://me:s3c@127.0.0.1:1/t.csv"],
        ["run", "data.path=https://127.0.0.1:1/t.csv?token=s3c"],
        ["run", "--uri=postgresql://db/x?password=a s3c"],
        ["run", "tracking.url=postgresql://db/x?password=a s3c"],
        ["rerun", "a", "b", "--store", "postgresql://me:s3c@db/x"],
        ["postgresql://me:s3c@db/x"],
    ],
)
def test_an_error_has_no_secret(cli, words):
    assert "s3c" not in cli(*words, status=2).err


SOURCE = """
from dataclasses import dataclass
from pcalab.api import build, hookimpl, warn

@dataclass(frozen=True)
class Remote:
    name = "remote"
    url: str = ""

    def load(self):
        assert self.url.endswith("s3" + "cret"), "it came without its token"
        warn(f"Read {self.url}")
        return build("iris").load()

@hookimpl
def pcalab_sources():
    return [Remote]
"""


def test_no_file_or_folder_holds_a_secret_and_the_run_repeats(
    cli, client, folder, tmp_path_factory
):
    conf = tmp_path_factory.mktemp("conf")
    (conf / "config.yaml").write_text("tracking: {description: 'From http://me:s3cret@db'}")
    (folder / "remote.py").write_text(SOURCE)
    url = "data.url=https://db/t?token=s3cret"
    words = ["--plugin", "remote.py", "-cd", conf, "data=remote", "evaluate=[]", "--json"]
    hydra = ["hydra.output_subdir=.hydra", "hydra.sweep.subdir=${hydra.job.override_dirname}"]
    said = cli("run", "-m", *words, *hydra, url, "k=1,2", "+tracking.tags.a=http://me:s3cret@db")
    run = said.json[0]["run_id"]
    assert "data.url" in cli("rerun", run, status=2).err
    again = cli("rerun", run, url, "--json")
    assert again.json[0]["changes"]["numbers"] == []
    assert len(all_runs(client)) == 3
    assert "s3cret" not in said.out + said.err + again.out + again.err
    paths = list(folder.rglob("*"))
    assert {"multirun.yaml", "overrides.yaml", "mlflow.db"} <= {path.name for path in paths}
    assert files_with("s3cret", folder) == []
