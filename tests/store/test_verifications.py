from pathlib import Path

from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.verifications import Verification, load_verification, save_verification
from hmppbuild.verify.results import Fault, LineVersion, PatchedLine

RELEASED = (Path(__file__).parent / "format-1.verification.json").read_text().strip()
PLACE = PatchedLine("/src/a.c", "write", LineVersion("aa", 6), LineVersion("bb", 7))
KNOWN = Verification("omp.patch", (Fault("data-race", (PLACE,)),))


def loaded(tmp_path, text):
    (tmp_path / "data").mkdir(exist_ok=True)
    (tmp_path / "data" / "hmpp-verification.json").write_text(text)
    return load_verification(ReportFolder(tmp_path))


def test_format_1_opens(tmp_path):
    assert loaded(tmp_path, RELEASED) == KNOWN


def test_what_is_saved_comes_back(tmp_path):
    folder = ReportFolder(tmp_path)
    assert load_verification(folder) == Verification()
    save_verification(folder, KNOWN)
    assert load_verification(folder) == KNOWN


def test_a_cut_odd_or_newer_file_gives_a_notice(tmp_path):
    odd = ["[]", RELEASED.replace("6", '"6"'), RELEASED.replace(": 1,", ": 2,")]
    for text in [*odd, *(RELEASED[:at] for at in range(len(RELEASED)))]:
        found = loaded(tmp_path, text)
        assert (found.faults, len(found.notices)) == ((), 1)
