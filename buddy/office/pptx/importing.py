"""Bringing parts of another deck into this one, without anything that could run or reach outside."""

import copy
import re
import zipfile

from lxml import etree

from buddy.office.errors import DocumentError
from buddy.office.kinds import kind_of
from buddy.office.ooxml.active_content import active_content
from buddy.office.ooxml.copying import copy_part
from buddy.office.ooxml.package import Element, Relation, ensure_child, local_name
from buddy.office.ooxml.parts import whole
from buddy.office.ooxml.text.markup import MC, A, P, R, enclosing, remove
from buddy.office.pptx.deck import ORDER, Deck
from buddy.office.pptx.drawing import SLIDE

_HARMLESS = {
    *("slide", "slideLayout", "slideMaster", "notesSlide", "notesMaster", "theme", "themeOverride", "tags"),
    *("image", "hdphoto", "media", "video", "audio", "chart", "chartEx", "chartStyle", "chartColorStyle"),
    *("chartUserShapes", "diagramData", "diagramLayout", "diagramQuickStyle", "diagramColors", "diagramDrawing"),
}
_KEPT_APART = ("slide", "slideLayout", "slideMaster", "notesMaster")
_WEB = re.compile(r"(?i)https?://|mailto:")


def open_other(deck: Deck, path: str) -> Deck:
    if kind_of(path, deck.files[path]) != "pptx":
        advice = "If it is an older deck, convert it first with a save_as that ends in .pptx."
        raise DocumentError(f"{path} is not a .pptx deck. {advice}", "bad_arguments")
    return Deck(deck.files[path])


class Import:
    def __init__(self, source: Deck, target: Deck) -> None:
        self._source, self._target = source, target
        self._cleaned: set[str] = set()
        self._addresses: dict[str, None] = {}
        self.copies: dict[str, str] = {}
        """The name in the target of each part of the source that has come along."""
        self.left_out: set[str] = set()

    def clean(self, part: str) -> None:
        """Strip a part of the source, and those that it leads to, of what must not come along."""
        if part in self._cleaned:
            return
        self._cleaned.add(part)
        package = self._source.package
        if not package.links(part) and not part.endswith(".xml"):
            return
        root = package.xml(part)
        for axis in root.iter("{*}axId", "{*}crossAx"):  # some versions of Office save these with a sign
            axis.set("val", str(whole(axis.get("val")) % 2**31))
        for frame in [enclosing(one, "graphicFrame") for one in root.iter(f"{P}oleObj")]:
            self._flatten(frame)
        for action in list(root.iter(f"{A}hlinkClick", f"{A}hlinkHover", f"{A}hlinkMouseOver")):
            if re.match("ppaction://(program|macro|ole|hlinkfile|hlinkpres|customshow)", action.get("action", "")):
                self.left_out.add("actions that start programs or open other files")
                remove(action)
        remove(*root.findall(f"{P}cSld/{P}controls"), *root.findall(f"{P}cSld/{MC}AlternateContent"))
        for key, link in package.addresses(part).items():
            if link.get("Type").endswith("/hyperlink") and _WEB.match(link.get("Target", "")):
                self._addresses[link.get("Target")[:100]] = None
            else:
                self._cut(root, key, link, "links to files outside")
        for relation in package.relations(part):
            if not self._is_harmless(relation, root):
                what = {"comments": "comments", "vmlDrawing": "", "customXml": "ink and add-ins' data"}
                self._cut(root, relation.id, relation.element, what.get(relation.kind, "embedded objects and controls"))
            elif relation.kind not in _KEPT_APART and relation.kind != "package":
                self.clean(relation.part)

    def _is_harmless(self, relation: Relation, owner: Element) -> bool:
        if relation.kind != "package":
            return relation.kind in _HARMLESS
        if local_name(owner) != "chartSpace" or not relation.part.endswith(".xlsx"):
            return False
        try:
            return not any(active_content(self._source.package.read(relation.part), fetching=True))
        except (zipfile.BadZipFile, zipfile.LargeZipFile, etree.XMLSyntaxError):
            return False

    def _flatten(self, frame: Element | None) -> None:
        """Replace an embedded object by the picture that shows it."""
        if frame is None or frame.getparent() is None:
            return
        self.left_out.add("embedded objects and controls")
        if (picture := frame.find(f".//{P}pic")) is not None:
            picture.find(f"*/{P}cNvPr").attrib.update(frame.find(f"*/{P}cNvPr").attrib)
            frame.addprevious(picture)
        remove(frame)

    def _cut(self, root: Element, key: str, link: Element, what: str) -> None:
        self.left_out |= {what} - {""}
        remove(link)
        for user in root.xpath("//*[@r:*=$key]", namespaces={"r": R[1:-1]}, key=key):
            if local_name(user) == "blip":
                for name in [name for name, value in user.items() if name.startswith(R) and value == key]:
                    del user.attrib[name]
            elif local_name(user) == "contentPart" and (both := enclosing(user, "AlternateContent")) is not None:
                for stand_in in both.findall(f"{MC}Fallback/*"):
                    both.addprevious(stand_in)
                remove(both)
            else:
                remove(user.getparent() if local_name(user.getparent()) in ("ext", "snd", "stSnd") else user)

    def part(self, part: str) -> str:
        """Copy a slide or a master. A slide's links to layouts and other slides must be in `copies` by now."""
        return copy_part(self._source.package, self._target.package, part, self._shared, self.copies)

    def _shared(self, link: Relation) -> str | None:
        if link.kind != "notesMaster":
            return None
        target = self._target
        if not target.package.related(target.main, "notesMaster"):
            self.clean(link.part)
            key = target.package.relate(target.main, "notesMaster", self.part(link.part))
            ensure_child(target.root, "notesMasterIdLst", ORDER)[:] = [SLIDE.notesMasterId({f"{R}id": key})]
        return target.package.related(target.main, "notesMaster")[0]

    def table_styles(self, used: set[str]) -> None:
        """Copy the styles of these ids that the target lacks."""
        styles = [one for story in self._source.linked(self._source.main, "tableStyles") for one in story.root]
        for story in self._target.linked(self._target.main, "tableStyles"):
            missing = used - {style.get("styleId") for style in story.root}
            story.root.extend(copy.deepcopy(style) for style in styles if style.get("styleId") in missing)

    def note(self) -> str:
        """Return what the model should know of what was left out, and of the links that came along."""
        notes = [f"Left out, so tell the user: {'; '.join(sorted(self.left_out))}."] if self.left_out else []
        if addresses := list(self._addresses):
            notes.append(f"{len(addresses)} web or mail link(s) came along: {', '.join(addresses[:5])}")
        return " ".join(notes)
