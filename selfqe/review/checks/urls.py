"""The check `url`: web and mail addresses stay as they are."""

from typing import NamedTuple

import regex

from selfqe.review.checks.differences import differences
from selfqe.segments import Issue

# It ends where a script begins that sets no space after it, or an ending as in Turkish "…org'da".
# A scheme may stand alone, as in "must begin with https://".
_ADDRESS = regex.compile(
    r"""
      (?<![A-Za-z\d]) (?: [A-Za-z][A-Za-z\d+]{1,20}+:// | www\.(?=[A-Za-z\d]) )
      (?: (?=[\w/]) [\p{Latin}\p{Cyrillic}\p{Greek}0-9\-._~:/?\#@!$&*+,;=%(){}]++ )?
    | (?<![A-Za-z\d._+-]) [A-Za-z\d._+-]++ @ [A-Za-z\d-]++ (?:\.[A-Za-z\d-]++)++
    """,
    regex.VERBOSE,
)
_CASE_ENDING = regex.compile(r"(?<=(?:://|www\.|@)[\w.-]+\.[a-z]+)[-:]\p{L}+$")  # "a.org-on"


class Address(NamedTuple):
    text: str
    start: int
    end: int


def addresses_in(text: str) -> list[Address]:
    if "://" not in text and "www." not in text and "@" not in text:
        return []
    found = ((_trimmed(each[0]), each.start()) for each in _ADDRESS.finditer(text))
    return [Address(address, start, start + len(address)) for address, start in found]


def _trimmed(address: str) -> str:
    """Without the punctuation of the sentence around it."""
    address = address.rstrip(".,;:!?*(")
    if address.count(")") > address.count("("):
        address = address[: address.rindex(")")].rstrip(".,;:!?")
    return address.partition("(&")[0]


def url_issues(source_addresses: list[Address], target_addresses: list[Address]) -> list[Issue]:
    missing, added = (
        _lacking(source_addresses, target_addresses),
        _lacking(target_addresses, source_addresses),
    )
    return differences("url", missing, added, "address")


def _lacking(addresses: list[Address], others: list[Address]) -> list[Address]:
    keys = {_key(other.text) for other in others}
    return [address for address in addresses if _key(address.text) not in keys]


def _key(address: str) -> str:
    return (_CASE_ENDING.sub("", address) if len(address) < 200 else address).removesuffix("/")
