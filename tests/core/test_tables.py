import gzip

import openpyxl
import pytest

from chronotalk_server.core.tables import read_gene_list, read_table
from tests.datasets.files import refused, write

CLEAN = "ligand,receptor,note\nDLL1,NOTCH1,01\nNA,Béta,\n"
ROWS = [["DLL1", "NOTCH1", "01"], ["NA", "Béta", ""]]
SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "gzip": gzip.compress(CLEAN.encode()),
    "byte-order mark and Windows line ends": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "quotes": '"ligand","receptor","note"\n"DLL1","NOTCH1","01"\n"NA","Béta",""',
    "empty rows": "\n" + CLEAN.replace("\n", "\n \n") + ",,\n",
    "title": "Table S2, final\n\n" + CLEAN,
    "title padded by a spreadsheet": "Table S2,,\n" + CLEAN,
    "export details": "Exported,2024-01-02\nBy,lab\n\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "stray spaces": CLEAN.replace(",", " ,\xa0"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "accents as macOS stores them": CLEAN.replace("é", "e\u0301"),
}


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize("required", [[], ["ligand", "receptor"]])
def test_a_table_as_people_save_it_gives_the_clean_result(tmp_path, form, required):
    table = read_table(write(tmp_path / "x", SAVED[form]), "x", required=required)

    assert (list(table), table.to_numpy().tolist()) == (["ligand", "receptor", "note"], ROWS)


def test_headers_are_found_in_any_case_order_or_synonym(tmp_path):
    path = write(tmp_path / "x", "Target.Gene, DIRECTION \nID1,up\n")

    table = read_table(path, "x", required=["direction", "gene"], synonyms={"gene": ["target gene"]})

    assert table.to_dict("records") == [{"gene": "ID1", "direction": "up"}]


@pytest.mark.parametrize(
    "text", ['"edge"\n"c1" "a b"\n"c2" "c"\n', "edge\nc1\ta b\nc2\tc\n", ",edge\nc1,a b\nc2,c\n"]
)
def test_row_names_without_a_header_shift_nothing(tmp_path, text):
    table = read_table(write(tmp_path / "x", text), "x")

    assert table.to_dict("list") == {"column 1": ["c1", "c2"], "edge": ["a b", "c"]}


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["About this supplement"])
    sheet = workbook.create_sheet()
    for row in [["Table S2"], [], ["Edge", "day"], ["01", 5], [7, 14.5]]:
        sheet.append(row)
    workbook.save(tmp_path / "x")

    table = read_table(tmp_path / "x", "x", required=["edge"])

    assert table.to_dict("list") == {"edge": ["01", "7"], "day": ["5", "14.5"]}


def test_a_stray_cell_in_a_sheets_far_corner_is_refused_before_it_fills_the_memory(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1048576"] = "edge"
    workbook.save(tmp_path / "x")

    with refused("LIMIT_EXCEEDED", "1,048,576 rows"):
        read_table(tmp_path / "x", "x")


@pytest.mark.parametrize(
    ("content", "reason", "words"),
    [
        ("", "EMPTY_FILE", "is empty"),
        ("ligand,receptor\n", "EMPTY_FILE", "no rows"),
        ("ligand,recetpor\nA,B\n", "MISSING_COLUMN", "'ligand', 'recetpor'"),
        ("ligand,receptor,receptor\nA,B,C\n", "DUPLICATE_COLUMN", "'receptor'"),
        ("ligand,receptor\nA,B\nC,D,E\nF,G\n", "RAGGED_TABLE", "'C'"),
        ("ligand,receptor\n" + "A,B\n" * 99 + "C,D,,E\n", "RAGGED_TABLE", "more fields"),
        ('ligand,receptor\nA,"B\nC,D\n', "RAGGED_TABLE", "unclosed quote"),
        ("ligand,receptor,note\nA,B,x\nC,NOTC", "DAMAGED_FILE", "cut short"),
        (gzip.compress(CLEAN.encode())[:-9], "DAMAGED_FILE", "cut short"),
        (CLEAN.encode("cp1252"), "NOT_A_TABLE", "UTF-8"),
        (b"PK\x03\x04 and no more", "DAMAGED_FILE", "cut short"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused_with_its_cause(tmp_path, content, reason, words):
    with refused(reason, "'pairs.csv'", words):
        read_table(write(tmp_path / "x", content), "pairs.csv", required=["ligand", "receptor"])


@pytest.mark.parametrize(
    "text",
    [
        "NA\nID1\nNA\n",
        "NA, ID1",
        "Gene\nNA\n\nID1",
        '"","x"\n"1","NA"\n"2","ID1"\n',
        "p,Symbol\n1,NA\n2,ID1\n",
    ],
)
def test_a_gene_list_may_have_a_header_or_not(tmp_path, text):
    assert read_gene_list(write(tmp_path / "x", text), "x") == ["NA", "ID1"]
