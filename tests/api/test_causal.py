"""Causal models through the real database."""

import gc
import random

import brute
import pytest
from pytest import approx

import kb
from kb.loaders import scm
from kb.logic.formula import Atom, Not, holds


@pytest.fixture
def surfer(load):
    return load("surfer.scm")


def premises(arguments):
    return [set(map(str, argument.premises)) for argument in arguments]


def test_the_surfer_has_the_probabilities_of_the_paper(surfer):
    expected = {
        "drowning": 0.6,
        "submersion given drowning": 2 / 3,
        "cramp given drowning": 1,
        "drowning given not cramp": 0,
        "drowning do not cramp": 0.4,
        "drowning given drowning had not cramp": 2 / 3,
        "submersion do not cramp given drowning": 1,
    }
    assert {question: surfer.ask(question).probability for question in expected} == approx(expected)
    assert surfer.ask("drowning", given={"drowning": True}, had={"cramp": False}).probability == approx(2 / 3)


def test_submersion_is_possible_and_a_cramp_is_entailed(surfer):
    submersion = surfer.argue("submersion given drowning")
    assert (submersion.verdict, len(submersion.extensions), submersion.complete) == ("possible", 2, True)
    assert surfer.argue("cramp given drowning").verdict == "entailed"
    everything = {"drowning", "cramp", "broken-board", "giant-wave", "jellyfish"}
    assert set(map(str, surfer.argue("* given drowning").entailed)) == everything


def test_the_surfer_has_the_arguments_and_states_of_table_2(surfer, base):
    answer = surfer.explain("submersion given drowning")
    assert premises(answer.arguments_for) == [{"giant-wave", "strong-current"}]
    assert premises(answer.arguments_against) == [{"not giant-wave"}, {"not strong-current"}]
    assert [one.probability for one in answer.arguments[:3]] == approx([2 / 3, 1 / 5, 1 / 6])
    assert len(answer.arguments) == 7
    assert [state.probability * 0.6 for state in answer.framework_states] == approx([0.4, 0.1, 0.08, 0.02])
    assert base.extensions(answer.id).probability == approx(2 / 3)
    assert "giant-wave and strong-current bring about submersion (67%)" in answer.story


def test_an_alarm_makes_a_burglary_possible_by_the_absence_of_a_quake(load):
    answer = load("alarm.scm", "alarm <-> burglary or quake\nassume not burglary, not quake").argue(
        "burglary given alarm"
    )
    assert (answer.verdict, premises(answer.arguments_for)) == ("possible", [{"not quake"}])


def test_an_argument_s_path_is_in_the_graph(surfer, column):
    surfer.explain("drowning given drowning")
    query = """
        MATCH (:Argument {model: $model, text: '{jellyfish} ⊢ drowning'})-[:ASSUMES]->(premise)-[:OF]->(:Background)
        MATCH path = (premise)-[:LEADS_TO*]->({query: true}) RETURN [link IN relationships(path) | link.equation]"""
    assert column(query) == [["cramp <-> strong-current or jellyfish", "drowning <-> cramp or submersion"]]


def test_stored_answers_equal_those_in_memory_and_theorem_1_holds(load, base, tmp_path):
    chance = random.Random(1)
    for _ in range(12):
        model = brute.random_model(chance, 4)
        stored, local = load("random.scm", scm.to_text(model)), kb.read(tmp_path / "random.scm")
        question = brute.random_question(chance, model)
        if (expected := brute.probability(model, question)) is None:
            continue
        explained = stored.explain(str(question))
        assert base.extensions(explained.id).probability == approx(expected)
        for here, there in (
            (explained, local.explain(str(question))),
            (stored.argue(str(question)), local.argue(str(question))),
        ):
            named = [{one.id: str(one) for one in answer.arguments} for answer in (here, there)]
            assert {(named[0][a], named[0][b]) for a, b in here.undercuts} == {
                (named[1][a], named[1][b]) for a, b in there.undercuts
            }
            assert sorted(named[0].values()) == sorted(named[1].values())


def test_extensions_follow_an_edit_of_the_graph(surfer, base, column):
    answer = surfer.argue("submersion given drowning")
    column("MATCH (:Argument {model: $model, conclusion: 'not strong-current'})-[u:UNDERCUTS]->() DELETE u", write=True)
    assert len(base.extensions(answer.id)) == 1


def test_a_cut_framework_shows_no_extensions(surfer, base):
    answer = surfer.argue("drowning", top=1)
    assert (answer.verdict, answer.complete, answer.count_for, answer.extensions) == ("entailed", False, 2, ())
    assert (base.extensions(answer.id).complete, base.extensions(answer.id).extensions) == (False, ())


def test_asking_again_replaces_the_answer(surfer, column):
    count = "MATCH (n {model: $model}) RETURN count(n)"
    first = surfer.explain("submersion given drowning, jellyfish")
    before = column(count)
    assert surfer.explain("submersion given jellyfish && drowning").id == first.id
    assert column(count) == before


def test_loading_again_changes_nothing_and_an_edit_makes_answers_stale(load, base, column):
    graph = "MATCH (n {model: $model}) RETURN [elementId(n), properties(n)] ORDER BY elementId(n)"
    model = load("m.scm", "x <-> a\n0.25: a")
    model.ask("x")
    before = column(graph)
    load("m.scm", "x <-> a  # the same\n0.25: a")
    assert (base.last_change, column(graph)) == ("unchanged", before)
    load("m.scm", "x <-> a\n0.75: a")
    assert column("MATCH (a:Answer {model: $model}) RETURN a.stale") == [True]
    assert model.ask("x").probability == 0.75
    assert column("MATCH (a:Answer {model: $model}) RETURN a.stale") == [False]


def test_a_question_follows_an_edit_made_in_cypher(surfer, column):
    surfer.ask("drowning")
    column("MATCH (a:Atom {model: $model, name: 'jellyfish'}) SET a.probability = 1", write=True)
    assert surfer.ask("drowning").probability == 1


def test_another_file_takes_a_name_only_when_told_to(load, surfer):
    with pytest.raises(kb.InputError, match="replace=True"):
        load("other.scm", "0.1: drowning")
    assert surfer.ask("drowning").probability == approx(0.6)
    assert load("other.scm", "0.1: drowning", replace=True).ask("drowning").probability == 0.1


def test_a_bad_edit_leaves_the_model_as_it_was(load):
    model = load("m.scm", "x <-> a\n0.25: a")
    with pytest.raises(kb.InputError, match=r"m\.scm:2:1"):
        load("m.scm", "x <-> a\n1.25: a")
    assert model.ask("x").probability == 0.25


def test_an_unknown_atom_draws_the_nearest_name(surfer):
    with pytest.raises(kb.InputError, match='Did you mean "broken-board"'):
        surfer.ask("cramp given broken-bord")


def test_an_exported_model_reads_back_the_same(load):
    text = """coupling monotone
        A = {x, "<5"}: [0.25, 0.75]
        B = {y, n} given A: [1, 0] [0.5, 0.5]
        "z `$" <-> B=y and u
        0.5: u"""
    model = load("tables.scm", text)
    assert scm.from_text(model.export()) == scm.from_text(text)
    assert model.ask('"z `$" given B=n had A=x').probability == approx(0.5)
    assert model.explain("B=y").probability == approx(0.625)


@pytest.mark.parametrize("few", [20, 0])
def test_necessity_and_sufficiency_are_their_counterfactuals(tmp_path, monkeypatch, few):
    monkeypatch.setattr("kb.inference.causes._FEW", few)
    chance = random.Random(2)
    for _ in range(60):
        model = brute.random_model(chance)
        (tmp_path / "m.scm").write_text(scm.to_text(model))
        effect = Atom(list(model.equations)[-1])
        for cause in kb.read(tmp_path / "m.scm").causes(effect.name).causes:
            for found, value, outcome in ((cause.necessity, True, effect), (cause.sufficiency, False, Not(effect))):
                worlds = [(brute.weight(model, s), s, brute.solve(model, s, {})) for s in brute.states(model)]
                fitting = [
                    (w, s) for w, s, actual in worlds if w and actual[cause.atom] == value and holds(outcome, actual)
                ]
                flipped = sum(
                    w for w, s in fitting if not holds(outcome, brute.solve(model, s, {cause.atom: not value}))
                )
                assert found == (approx(flipped / sum(w for w, _ in fitting), abs=1e-9) if fitting else None)


def test_an_absorbed_atom_is_neither_necessary_nor_sufficient_but_a_very_faint_one_is(tmp_path):
    gates = "".join(f"g{n} <-> a{n} or (a{n} and b{n})\n0.1: a{n}\n0.5: b{n}\n" for n in range(25))
    top = f"x <-> {' or '.join(f'g{n}' for n in range(25))} or h\nh <-> rare and faint\n1e-60: rare\n0.5: faint\n"
    (tmp_path / "m.scm").write_text(top + gates)
    found = {cause.atom: cause for cause in kb.read(tmp_path / "m.scm").causes("x").causes}
    assert {(found[f"b{n}"].necessity, found[f"b{n}"].sufficiency) for n in range(25)} == {(0, 0)}
    assert found["faint"].sufficiency == approx(1e-60, rel=1e-9, abs=0)


def test_the_program_s_own_pace_of_garbage_collection_is_restored(surfer):
    usual = gc.get_threshold()
    with pytest.raises(kb.InputError):
        surfer.ask("nothing-known")
    assert gc.get_threshold() == usual


def test_a_faint_cause_keeps_its_digits(tmp_path):
    faint = [f"u{n}" for n in range(30)]
    chances = "".join(f"0.5: {atom}\n" for atom in (*faint, "main"))
    (tmp_path / "m.scm").write_text(f"x <-> main or rare and {' and '.join(faint)}\n1e-9: rare\n{chances}")
    found = {cause.atom: cause for cause in kb.read(tmp_path / "m.scm").causes("x").causes}
    assert found["u7"].sufficiency == approx(1e-9 * 0.5**29, rel=1e-9, abs=0)


def test_example_1_is_a_probabilistic_framework_given_directly(load, base, name):
    text = """arg(a). arg(b). arg(c). att(b,a). att(b,c). att(c,b).
        state(0.4, a, b). state(0.4, a, c). state(0.2, a, b, c)."""
    framework = load("example.apx", text)
    assert sorted(base.extensions(name)) == [("a", "c"), ("b",)]
    assert (framework.ask("b").probability, framework.argue("b").verdict) == (approx(0.4), "possible")


def test_no_stable_extension_is_an_answer(load):
    framework = load("odd.af", "p af 3\n1 2\n2 3\n3 1\n")
    assert (framework.extensions().extensions, framework.extensions().complete) == ((), True)
    assert framework.argue("1").verdict == "no stable extension"


def test_dropping_leaves_nothing(surfer, base, name, column):
    base.drop(surfer.argue("drowning").id)
    assert column("MATCH (n:Argument|Answer {model: $model}) RETURN n") == []
    surfer.explain("drowning")
    base.drop(name)
    assert column("MATCH (n {model: $model}) RETURN n") == []


def test_an_edit_and_a_repeated_question_leave_no_node_behind(load, column):
    for text in ("0.5: a\nb <-> a\nc <-> b", "0.4: a\nb <-> not a"):
        model = load("edited.scm", text)
        assert model.explain("b").id == model.explain("b").id
    assert sorted(column("MATCH (atom:Atom {model: $model}) RETURN atom.name")) == ["a", "b"]
    assert column("MATCH (n:Atom) WHERE n.model IS NULL AND n.name IN ['a', 'b', 'c'] RETURN count(n)") == [0]
    assert column("MATCH (n:Argument|Literal {model: $model}) WHERE NOT (n)<-[:HAS]-() RETURN count(n)") == [0]
