"""Changing an XML file and nothing else in it, where lxml would respell its quotes, tags and line ends."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.sax.saxutils import escape

from lxml import etree

from ada_gui.formats.files.markup import Element, read_xml
from ada_gui.formats.writing.alignment import align
from ada_gui.formats.writing.text_file import TextFile

_TOKEN = re.compile(
    r"""(?P<skip><!\[CDATA\[.*?\]\]> | <!DOCTYPE(?:[^\[>]|\[.*?\])*>)
      | (?P<note><!--.*?--> | <\?.*?\?>)
      | (?P<close></[^>]*>)
      | <(?:[^>"']+|"[^"]*"|'[^']*')*+>""",
    re.S | re.X,
)
_ATTRIBUTE = re.compile(r"""(\s+([^\s=]+)\s*=\s*)("[^"]*"|'[^']*')""")
_IN_ATTRIBUTE = {'"': "&quot;", "'": "&apos;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}


class _Span(NamedTuple):
    start: int
    content: int
    content_end: int
    end: int


def _spans(text: str) -> Iterator[_Span]:
    """Where the root and every node in it is, in the order in which they open."""
    spans: list[_Span] = []
    open_nodes: list[int] = []
    for token in _TOKEN.finditer(text):
        start, end = token.span()
        if token["close"]:
            index = open_nodes.pop()
            spans[index] = spans[index]._replace(content_end=start, end=end)
        elif not token["skip"] and (open_nodes or not token["note"]):
            if not token["note"] and not token[0].endswith("/>"):
                open_nodes.append(len(spans))
            spans.append(_Span(start, end, end, end))
    return iter(spans)


def _nodes(parent: Element) -> list[Element]:
    return [node for node in parent if node.tag is not etree.Entity]


def _canonical(node: Element) -> bytes:
    return bytes(etree.tostring(node, with_tail=False))


def merge_children(parent: Element, old: list[Element], new: list[Element]) -> None:
    """Put `new` in place of `old`. Those in both stay where they are, among the parent's other children."""
    staying, waiting = set(old) & set(new), iter(new)
    last = None
    following = next(waiting, None)
    for slot in old:
        if slot in staying:
            while following is not slot and following is not None:
                slot.addprevious(following)
                following = next(waiting, None)
            last, following = slot, next(waiting, None)
        else:
            if following is not None and following not in staying:
                slot.addprevious(following)
                last, following = following, next(waiting, None)
            parent.remove(slot)
    for node in [] if following is None else [following, *waiting]:
        if last is None:
            parent.append(node)
        else:
            last.addnext(node)
        last = node


def respell(file: str, root: Element) -> bytes:
    """The document `root`, which is the file's after some changes, with all else spelt as in the file."""
    old = read_xml(file)
    source = TextFile.read(file, old.getroottree().docinfo.encoding or "utf-8")
    spelling = _Spelling(source, old)
    span = spelling.spans[old]
    text = spelling.like(old, root, source.newline if "\n" in source.text[span.start : span.end] else "")
    return source.encode_text(source.text[: span.start] + text + source.text[span.end :])


class _Spelling:
    def __init__(self, source: TextFile, root: Element) -> None:
        self.text = source.text
        nodes = (node for node in root.iter() if node.tag is not etree.Entity)
        self.spans = dict(zip(nodes, _spans(self.text), strict=True))
        indent = re.search(r"\n([ \t]+)<", self.text)
        self.indent = indent[1] if indent else ""

    def like(self, old: Element, new: Element, margin: str) -> str:
        """`new`, spelt like `old`. `margin` is the line break and indentation before it, if there is one."""
        start, content, content_end, end = self.spans[old]
        opening = self._opening(self.text[start:content], old, new)
        if _nodes(new):
            inner = self._children(old, new, margin)
        elif _nodes(old):
            inner = escape(new.text) if (new.text or "").strip() else margin
        else:
            inner = self.text[content:content_end] if old.text == new.text else escape(new.text or "")
        if content == end and inner:  # It was one empty tag.
            return f"{opening[:-2].rstrip()}>{inner}</{opening[1:-2].split()[0]}>"
        return opening + inner + self.text[content_end:end]

    def _opening(self, tag: str, old: Element, new: Element) -> str:
        def revise(match: re.Match[str]) -> str:
            name, quote = match[2], match[3][0]
            if old.get(name) == new.get(name):
                return match[0]
            return (
                f"{match[1]}{quote}{escape(new.get(name), _IN_ATTRIBUTE)}{quote}"
                if name in new.attrib
                else ""
            )

        tag = _ATTRIBUTE.sub(revise, tag)
        cut = len(tag[:-1].removesuffix("/").rstrip())
        return tag[:cut] + _attributes(new, but=old) + tag[cut:]

    def _children(self, old: Element, new: Element, margin: str) -> str:
        before, after = _nodes(old), _nodes(new)
        if not before:
            inner = margin and margin + self.indent
            return "".join(inner + self._anew(node, inner) for node in after) + margin
        ends = [self.spans[old].content, *(self.spans[node].end for node in before)]
        gaps = [self.text[end : self.spans[node].start] for end, node in zip(ends, before, strict=False)]
        pairs, pieces = align(list(map(_canonical, before)), list(map(_canonical, after))), []
        for (index, same), node in zip(pairs, after, strict=True):
            span, gap = self.spans[before[index]], gaps[index]
            own = found[0] if (found := re.search(r"\r?\n[ \t]*\Z", gap)) else ""
            if same:
                pieces += [gap, self.text[span.start : span.end]]
            elif before[index].tag == node.tag and isinstance(node.tag, str):
                pieces += [gap, self.like(before[index], node, own)]
            else:
                pieces += [own, self._anew(node, own)]
        return "".join(pieces) + self.text[ends[-1] : self.spans[old].content_end]

    def _anew(self, node: Element, margin: str) -> str:
        if not isinstance(node.tag, str):
            return _canonical(node).decode()
        name, inner = etree.QName(node).localname, margin and margin + self.indent
        content = "".join(inner + self._anew(child, inner) for child in _nodes(node))
        content = content + margin if content else escape((node.text or "").strip())
        return f"<{name}{_attributes(node)}>{content}</{name}>"


def _attributes(node: Element, but: Element | None = None) -> str:
    known = () if but is None else but.attrib
    return "".join(
        f' {name}="{escape(value, _IN_ATTRIBUTE)}"'
        for name, value in node.attrib.items()
        if name not in known and not name.startswith("{")
    )
