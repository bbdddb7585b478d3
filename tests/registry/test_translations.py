"""A message is translated by its id, from any plugin's catalogue."""

import pickle

import pytest
import yaml

import pcalab
from pcalab.api import Message, join_messages, read_catalogues
from pcalab.base.messages import translated

PLUGIN = """
from dataclasses import dataclass
from pcalab.api import Evaluation, Message, Plot, Series, hookimpl, warn

@dataclass(frozen=True)
class Mine:
    name = "mine"

    def evaluate(self, context):
        sentence = Message("mine.kept", "We kept {k}.", k=context.model.k)
        warn(sentence)
        plot = Plot(sentence, "Component", "y", [Series("s", [1], [1])], id="kept")
        return Evaluation(findings=[sentence, "Plain."], figures=[plot], methods=sentence)

@hookimpl
def pcalab_translations(language):
    return {"zh": {"mine.kept": "保留 {k} 个。"}, "fr": {"mine.kept": FRENCH}}.get(language)

@hookimpl
def pcalab_evaluators():
    return [Mine]
"""


@pytest.fixture
def analyze(tmp_path):
    def with_plugin(language, french="Nous en gardons {k}."):
        (file := tmp_path / "mine.py").write_text(f"FRENCH = {french!r}\n{PLUGIN}", "utf-8")
        with pytest.warns(pcalab.PcalabWarning):
            return pcalab.analyze("iris", k=2, evaluate=["mine"], language=language, plugins=[file])

    return with_plugin


def test_a_message_is_its_english_text_with_an_id():
    message = Message("a.rows", "{n:,} row{n:plural} of {name}", n=1200, name="{x}")
    assert message == "1,200 rows of {x}"
    assert Message("a.rows", "{n} row{n:plural}", n=1) == "1 row"
    copy = pickle.loads(pickle.dumps(message))
    assert (copy, copy.id, copy.arguments) == (message, "a.rows", {"n": 1200, "name": "{x}"})


def test_nested_and_joined_messages_are_translated_part_by_part():
    total = Message("a.total", "the variance")
    text = join_messages([Message("a.of", "Of {total}.", total=total), "", "Mine.", total])
    assert text == "Of the variance. Mine. the variance"
    catalogue = {"a.of": "占{total}。", "a.total": "方差"}
    assert translated(text, catalogue) == "占方差。Mine. 方差"
    assert translated(text, catalogue).id == "a.of"


def test_a_plugin_s_sentence_is_translated_wherever_it_appears(analyze):
    result = analyze("zh")
    assert result.findings == ["保留 2 个。", "Plain."]
    assert result.findings[0].id == "mine.kept"
    assert result.warnings == ["保留 2 个。"]
    assert "保留 2 个。" in result.record.methods
    (figure,) = result.record.sections[0].figures
    assert (figure["id"], figure["title"]) == ("kept", "保留 2 个。")
    assert figure["x_title"] == "Component"  # plain text is never matched against a catalogue


def test_a_result_translates_with_its_plugin_files_and_is_plain_data(analyze):
    result = analyze("zh")
    assert result.translate(Message("mine.kept", "We kept {k}.", k=7)) == "保留 7 个。"
    assert yaml.safe_load(yaml.safe_dump(dict(result)))["warnings"] == ["保留 2 个。"]
    assert pickle.loads(pickle.dumps(result.warnings))[0].id == "mine.kept"


def test_a_wrapper_that_returns_nothing_is_named(tmp_path):
    source = "from pcalab.api import hookimpl\n@hookimpl(wrapper=True)\n"
    (file := tmp_path / "bad.py").write_text(source + "def pcalab_translations(language): yield")
    with pytest.warns(pcalab.PcalabWarning, match="bad.py failed in its hook"):
        result = pcalab.analyze("iris", evaluate=[], language="zh", plugins=[file])
    assert "主成分分析" in result.record.methods


def test_a_plugin_can_add_a_language(analyze):
    assert analyze("fr").findings[0] == "Nous en gardons 2."
    with pytest.raises(pcalab.UserError, match="language=fr"):
        pcalab.analyze("iris", language="fr")


def test_a_faulty_translation_gives_the_english_and_a_warning(analyze):
    result = analyze("fr", french="{no_such_field}")
    assert result.findings[0] == "We kept 2."
    assert any("mine.kept" in warning for warning in result.warnings)


def test_catalogues_are_read_from_all_subfolders(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "zh.toml").write_text('[a]\nb = "甲"', "utf-8")
    (tmp_path / "inner/zh.toml").write_text('[metric]\n"x/y" = "乙"', "utf-8")
    assert read_catalogues(tmp_path, "zh") == {"a.b": "甲", "metric.x/y": "乙"}
    assert read_catalogues(tmp_path, "fr") == {}


def test_ids_survive_in_a_stored_run(folder):
    run = pcalab.run("data=iris", "k=2", "evaluate=[variance]", "outputs=[]")
    stored = pcalab.load(run.output_dir)
    assert [line.id for line in stored.findings] == [line.id for line in run.findings] != []
