import pytest
from hypothesis import given
from hypothesis import strategies as st

from compsieve.indexer.literature.text.chemistry import ELEMENTS
from compsieve.indexer.literature.text.sentences import sentences
from compsieve.indexer.literature.text.tokens import STOP_WORDS, terms, tokenise


def tokens(text):
    return " | ".join(" ".join(sentence) for sentence in tokenise(text))


def mentions(text):
    return " ".join(token for sentence in tokenise(text) for token in sentence if token in ELEMENTS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The thin films were annealed. Their conductivities grew.", "thin film anneal | conductivity grow"),
        ("Electrocatalysts and magnons in glass", "electrocatalyst magnon glass"),
        ("Metals, e.g. Pt, melt (Fig. 2) at 1.5 GPa", "metal Pt melt fig GPa"),
        ("films were stable.Oxides were not", "film stable | oxide"),
        ("A title\n\nA wrapped\nabstract", "title | wrap abstract"),
        ("non-magnetic high‐entropy 2D alloys", "nonmagnetic high entropy 2D alloy"),
        ("Co adsorbs CO", "Co adsorb CO C O"),
        ("HER on NPs and CNTs", "HER NP CNT"),
        ("HIGH CONDUCTIVITY", "HIGH conductivity"),
        (r"Schr\"{o}dinger and L\'evy \emph{model}~\cite{Fe2020}", "schrodinger levy model"),
        ("Schrödinger &amp; <i>model</i> at https://example.org/Fe", "schrodinger model"),
        ("Oxides conduct. © 2020 Elsevier B.V. All rights reserved.", "oxide conduct"),
        ("Oxides conduct. (C) 2020 The Author(s). Published by Elsevier Ltd.", "oxide conduct"),
        ("Oxides conduct. Copyright © 2024 American Chemical Society.", "oxide conduct"),
        ("© 2019 Elsevier Ltd Pt catalysts work.", "Pt catalyst work"),
        ("© 2019 The Royal Society of Chemistry. Oxides conduct.", "oxide conduct"),
        ("Iron turns bcc by cooling. Reuse it (CC BY 4.0). CC BY 4.0", "iron turn bcc cool"),
        ("Oxides conduct. This article is protected by copyright. All rights reserved", "oxide conduct"),
    ],
)
def test_text_becomes_tokens(text, expected):
    assert tokens(text) == expected


@pytest.mark.parametrize(
    "spelling",
    [
        "Co3O4", "Co$_3$O$_4$", "Co$_{3}$O$_{4}$", r"$\mathrm{Co_3O_4}$", r"${\rm Co}_3{\rm O}_4$", "$Co_3O_4$",
        r"\ce{Co3O4}", r"Co\textsubscript{3}O\textsubscript{4}", r"Co\(_3\)O\(_4\)", "Co₃O₄", "Co 3 O 4",
        "Co<sub>3</sub>O<sub>4</sub>", "Co<inf>3</inf>O<inf>4</inf>", "(Co3O4)", r"$\alpha$-Co$_3$O$_4$",
    ],
)  # fmt: skip
def test_every_spelling_of_a_formula_is_one_token_and_its_elements(spelling):
    assert tokens(f"porous {spelling} film") == "porous Co3O4 Co O film"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("La$_{1-x}$Sr$_x$MnO$_3$", "La1-xSrxMnO3 La Sr Mn O"),
        (r"YBa$_2$Cu$_3$O$_{7-\delta}$", "YBa2Cu3O7-δ Y Ba Cu O"),
        ("Ni0.85Se", "Ni0.85Se Ni Se"),
        ("Ni(OH)2", "Ni(OH)2 Ni O H"),
        ("IrOx", "IrOx Ir O"),
        ("Ti3C2Tx", "Ti3C2Tx Ti C"),
        ("Fe3+ and Er$^{3+}$ and Cu²⁺", "Fe Er Cu"),
        ("Pt(111)", "Pt"),
    ],
)
def test_formulas(text, expected):
    assert tokens(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("In this work, films grow. As a result they crack. At last. He said no.", ""),
        ("Growth: In Situ Study Of Films As Anodes That Can Be Reused", ""),
        ("Films rich in In and As grow.", "In As"),
        ("InAs grows. In2O3 conducts.", "In As In O"),
        ("At 4 K and 1.23 V, 5 Pa, 30 W, 25 °C, 2 S/cm and 10 F g-1", ""),
        (r"at $T = 4$ K or 500 $^\circ$C", ""),
        ("Alloys of V and W with K-doped glass", "V W K"),
        ("SOC, CNN, HER, BCS, UV, SOFCs, H5N1, P21, GeV", ""),
        ("High-Tc type-I order, T$_c$, the K point, Hubbard U, DFT+U, SU(2), I-V curves", ""),
        (r"$U$, $Re$, $B$, $N$, $T_c$, $C_3$ and H$_{c2}$", ""),
        ("Co-sputtering gives Co-doped Fe-N-C and Pt/C", "Co Fe N C Pt C"),
        ("Six years by Cox", ""),
    ],
)
def test_only_real_mentions_count_as_elements(text, expected):
    assert mentions(text) == expected


def test_a_concept_is_spelled_as_in_training_but_gains_no_elements():
    assert terms("Figures of merit for high-entropy TiO2") == ["figure", "merit", "high", "entropy", "TiO2"]


@given(st.lists(st.sampled_from(sorted(ELEMENTS)), min_size=2, max_size=6, unique=True), st.integers(2, 9))
def test_a_formula_mentions_exactly_its_elements(elements, amount):
    written = "".join(f"{element}$_{{{amount}}}$" for element in elements)
    assert mentions(f"films of {written} grow").split() == elements


@given(st.text() | st.text(r"$\{}_^()<>&©.-+ xδ12CoInK" + "\n"))
def test_any_text_gives_clean_tokens(text):
    for sentence in tokenise(text):
        assert " ".join(sentence).split() == sentence
        assert not STOP_WORDS.intersection(sentence)


@pytest.mark.parametrize("piece", ["$", "{", "_{", "<a ", "(", "Co 3 ", "CO", "© A", "\\(", "1.", "\n "])
def test_long_unbalanced_text_spares_the_next_paragraph(piece):
    text = piece * 5000 + "\n\nOxides conduct."
    assert sentences(text)[-1] == "Oxides conduct."
    assert tokens(text).endswith("oxide conduct")
