from hypothesis import given
from hypothesis import strategies as st

from pipelines.versions.merging import Merge

KEYS = st.sampled_from("abcd")
CONTENTS = st.dictionaries(KEYS, st.dictionaries(KEYS, st.integers(2, 4), min_size=1))


def leaves(content):
    return {(outer, inner): leaf for outer, mapping in content.items() for inner, leaf in mapping.items()}


@given(CONTENTS, CONTENTS, CONTENTS)
def test_no_change_is_lost_without_a_clash(base, mine, theirs):
    joining = Merge({})
    merged, before = leaves(joining.of(base, mine, theirs)), leaves(base)
    clashing = {clash.place for clash in joining.clashes}
    for side in map(leaves, (mine, theirs)):
        for key in {*side, *before}:
            if side.get(key) != before.get(key) and not clashing & {key[0], " › ".join(key)}:
                assert merged.get(key) == side.get(key)


def test_steps_that_only_share_a_name_are_not_mixed():
    mine, theirs = ({"steps": {"sql": {"kind": "sql", key: 1}}} for key in ("retries", "priority"))
    assert Merge({"steps › sql": "theirs"}).of({"steps": {}}, mine, theirs) == theirs
