"""The check `placeholder`: a translation has its source's placeholders, in an order that works."""

from collections.abc import Set

from selfqe.review.checks.codes import Code, surplus
from selfqe.review.checks.differences import differences
from selfqe.segments import Issue


def placeholder_issues(
    source_codes: list[Code], target_codes: list[Code], optional: Set[str]
) -> list[Issue]:
    """`optional` has the keys of placeholders that may be left out, once each."""
    wanted, found = (
        [code for code in each if code.kind != "tag"] for each in (source_codes, target_codes)
    )
    has_positions = any(code.position for code in (*wanted, *found))
    if has_positions:
        wanted, found = _with_positions(wanted), _with_positions(found)
    missing, added = surplus(wanted, found), surplus(found, wanted)
    for key in optional:
        if left_out := next((code for code in missing if code.key == key), None):
            missing.remove(left_out)
    if missing or added or has_positions:
        return differences("placeholder", missing, added)
    return _order_issues(wanted, found)


def _with_positions(codes: list[Code]) -> list[Code]:
    """Number the printf directives, so that "%s %d" can be compared with "%2$d %1$s"."""
    numbered, position = [], 0
    for code in codes:
        if code.kind == "printf" and code.sure and not code.position:
            position += 1 + code.key.count("*")
            code = code._replace(position=position)
        numbered.append(code)
    return numbered


def _order_issues(wanted: list[Code], found: list[Code]) -> list[Issue]:
    """printf fills its directives in order, so each must get the type that it asks for."""
    keys = {code.key for code in wanted if code.sure}
    source_codes, target_codes = (
        [code for code in each if code.kind == "printf" and code.key in keys]
        for each in (wanted, found)
    )
    for place, (old, new) in enumerate(zip(source_codes, target_codes, strict=False)):
        if old.key != new.key:
            later = (
                n for n, code in enumerate(source_codes, 1) if n > place and code.key == new.key
            )
            cure = f"%{next(later, place + 1)}${new.text[1:]}"
            reason = (
                f"the placeholder {new.text} stands where the program fills in {old.text}; "
                f"to change the order, number the placeholders, as in {cure}"
            )
            return [Issue("placeholder", reason, new.start, new.end)]
    return []
