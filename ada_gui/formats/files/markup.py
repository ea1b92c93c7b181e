"""XML, as VOC and CVAT use it."""

import re
from functools import lru_cache
from typing import Any

from lxml import etree

from ada_gui.formats.files.contents import BadFile, read_bytes, visible

Element = Any
"""An lxml element."""

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def read_xml(file: str) -> Element:
    """The root element. libxml2 follows the declared encoding, and refuses nesting past 256 levels."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False)
    try:
        root = etree.fromstring(read_bytes(file).lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise BadFile(file, f"is cut short or is not valid XML ({error.msg}). Export it again.") from error
    definitions = root.getroottree().docinfo.internalDTD
    if definitions is not None and definitions.entities():
        raise BadFile(file, "defines XML entities, which are never expanded. Write their text in place.")
    return root


def children(element: Element) -> dict[str, Element]:
    """The first child of each name, in any letter case or namespace."""
    return {tag_of(item): item for item in reversed(element)}


def tag_of(element: Element) -> str:
    return _plain_tag(element.tag)


@lru_cache(maxsize=1024)
def _plain_tag(tag: object) -> str:
    return tag.rpartition("}")[2].lower() if isinstance(tag, str) else ""


def text_of(tags: dict[str, Element], name: str) -> str:
    return visible(tags[name].text or "").strip() if name in tags else ""


def xml_text(value: object) -> str:
    return _NOT_IN_XML.sub("\ufffd", str(value))


def put(parent: Element, name: str, value: object = None) -> Element:
    """The child of this name, added if there is none, with its text set if a value is given."""
    element = children(parent).get(name)
    element = etree.SubElement(parent, name) if element is None else element
    if value is not None:
        element.text = xml_text(value)
    return element


def to_bytes(root: Element, indent: str) -> bytes:
    """UTF-8, which needs no declaration; many VOC loaders fail on one."""
    etree.indent(root, indent)
    return bytes(etree.tostring(root.getroottree(), encoding="utf-8")) + b"\n"
