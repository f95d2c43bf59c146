"""A Word file that is open for editing."""

import itertools
import posixpath
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from buddy.office.docx.styled import StyledDocument
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element, ensure_child
from buddy.office.ooxml.text.markup import CONTENT_TYPE, OFF, W, attribute
from buddy.office.ooxml.text.operations import Trackable
from buddy.office.ooxml.text.runs import text_of
from buddy.office.ooxml.text.story import Story
from buddy.office.ooxml.text.tracking import Tracker
from buddy.text.i18n import tr

_SETTINGS_ORDER = (
    "writeProtection view zoom removePersonalInformation removeDateAndTime doNotDisplayPageBoundaries "
    "displayBackgroundShape printPostScriptOverText printFractionalCharacterWidth printFormsData embedTrueTypeFonts "
    "embedSystemFonts saveSubsetFonts saveFormsData mirrorMargins alignBordersAndEdges bordersDoNotSurroundHeader "
    "bordersDoNotSurroundFooter gutterAtTop hideSpellingErrors hideGrammaticalErrors activeWritingStyle proofState "
    "formsDesign attachedTemplate linkStyles stylePaneFormatFilter stylePaneSortMethod documentType mailMerge "
    "revisionView trackRevisions doNotTrackMoves doNotTrackFormatting documentProtection autoFormatOverride "
    "styleLockTheme styleLockQFSet defaultTabStop autoHyphenation consecutiveHyphenLimit hyphenationZone "
    "doNotHyphenateCaps showEnvelope summaryLength clickAndTypeStyle defaultTableStyle evenAndOddHeaders "
    "bookFoldRevPrinting bookFoldPrinting bookFoldPrintingSheets drawingGridHorizontalSpacing "
    "drawingGridVerticalSpacing displayHorizontalDrawingGridEvery displayVerticalDrawingGridEvery "
    "doNotUseMarginsForDrawingGridOrigin drawingGridHorizontalOrigin drawingGridVerticalOrigin doNotShadeFormData "
    "noPunctuationKerning characterSpacingControl printTwoOnOne strictFirstAndLastChars noLineBreaksAfter "
    "noLineBreaksBefore savePreviewPicture doNotValidateAgainstSchema saveInvalidXml ignoreMixedContent "
    "alwaysShowPlaceholderText doNotDemarcateInvalidXml saveXmlDataOnly useXSLTWhenSaving saveThroughXslt showXMLTags "
    "alwaysMergeEmptyNamespace updateFields hdrShapeDefaults footnotePr endnotePr compat docVars rsids mathPr "
    "uiCompat97To2003 attachedSchema themeFontLang clrSchemeMapping doNotIncludeSubdocsInStats "
    "doNotAutoCompressPictures forceUpgrade captions readModeInkLockDown smartTagType schemaLibrary shapeDefaults "
    "doNotEmbedSmartTags decimalSymbol listSeparator docId discardImageEditingData defaultImageDpi conflictMode "
    "chartTrackingRefBased"
)


class WordFile(StyledDocument):
    def __init__(self, data: bytes, files: Mapping[str, bytes] | None = None) -> None:
        super().__init__(data, files or {}, "document")
        self.is_reviewed = False
        """An edit has accepted or rejected tracked changes."""
        self.last_tracker: Tracker | None = None
        """That of the latest tracked edit. What follows from the edits, such as new numbers, is tracked with it."""
        self.is_redline = False
        """It now holds two versions, each with the results of its own fields."""
        self.pages_are_due = False
        """An edit has added fields that show a page number."""
        self.brought: list[tuple[str, str]] = []
        """The preview's lines for what came from another file and shows in no text, each with its place."""

    def _read_stories(self, slide: int | None) -> list[Story]:
        if slide:
            raise DocumentError("A Word file has no slides.", "bad_arguments")
        stories = [Story(self.main, self.root, "body", "")]
        for kind in ("header", "footer", "footnotes", "endnotes"):
            stories += self.linked(self.main, kind)
        return [one for story in stories for one in self.with_graphics(story)]

    def _read_side_stories(self, slide: int | None) -> list[Story]:
        return self.linked(self.main, "comments", "people", "settings")

    @cached_property
    def restriction(self) -> str:
        """The only editing that the file allows: "readOnly", "comments", "trackedChanges" or "forms". "" is any."""
        rules = (rule for root in self.existing("settings") for rule in root.iterfind(f"{W}documentProtection"))
        modes = (rule.get(f"{W}edit", "none") for rule in rules if rule.get(f"{W}enforcement", "0") not in OFF)
        return next((mode for mode in modes if mode != "none"), "")

    @cached_property
    def _tracks(self) -> bool:
        return self.restriction == "trackedChanges" or self.is_on("trackRevisions")

    def is_on(self, name: str) -> bool:
        """Tell whether a switch in the document's settings, such as "evenAndOddHeaders", is on."""
        switches = (switch for root in self.existing("settings") for switch in root.iterfind(f"{W}{name}"))
        return any(switch.get(f"{W}val") not in OFF for switch in switches)

    def switch_on(self, name: str) -> None:
        self.setting(name).set(f"{W}val", "true")

    def setting(self, name: str) -> Element:
        """Return an element of the document's settings, adding it if it is missing."""
        return ensure_child(self.ensure("settings"), name, _SETTINGS_ORDER)

    def tracker(self, edit: Trackable) -> Tracker | None:
        if not (self._tracks if edit.track is None else edit.track):
            return None
        self.last_tracker = Tracker(edit.author)
        return self.last_tracker

    def place(self, story: Story) -> str:
        names = {"header": tr("Header"), "footer": tr("Footer"), "footnotes": tr("Footnote"), "endnotes": tr("Endnote")}
        return names.get(story.kind, "")

    def remarks(self) -> Iterator[tuple[str, str]]:
        states = (state for root in self.existing("commentsExtended") for state in root)
        resolved = {attribute(state, "paraId") for state in states if attribute(state, "done") in ("1", "true")}
        for comment in (comment for root in self.existing("comments") for comment in root.iter(f"{W}comment")):
            place = tr("Resolved comment") if thread_id(comment) in resolved else tr("Comment")
            yield place, f"{comment.get(f'{W}author')}: {' '.join(map(text_of, comment.iter(f'{W}p')))}"
        if count := len(self.everywhere(f"{W}rPrChange", f"{W}pPrChange")):
            yield tr("Tracked formatting"), str(count)
        yield from self.brought

    def existing(self, kind: str) -> list[Element]:
        return [self.package.xml(part) for part in self.package.related(self.main, kind)]

    def ensure(self, kind: str) -> Element:
        """Return the root of a part such as "styles", "settings" or "comments", making it if the file has none."""
        if not self.existing(kind):
            name = posixpath.join(posixpath.dirname(self.main), kind)
            name += "{}.xml" if f"{name}.xml" in self.package.parts else ".xml"
            empty = f'<w:{kind} xmlns:w="{W[1:-1]}"/>'.encode()
            part = self.package.add(name, empty, CONTENT_TYPE.format(f"wordprocessingml.{kind}"))
            self.package.relate(self.main, kind, part)
            self.forget_stories()
        return self.existing(kind)[0]

    @cached_property
    def comment_ids(self) -> Iterator[int]:
        """Ids for new comments. None is that of a deleted comment, whose marks stay until the sweep."""
        comments = (comment for root in self.existing("comments") for comment in root)
        return itertools.count(next_id([*comments, *self.everywhere(f"{W}commentReference")], f"{W}id"))

    @cached_property
    def bookmark_ids(self) -> Iterator[int]:
        return itertools.count(next_id(self.everywhere(f"{W}bookmarkStart", f"{W}permStart"), f"{W}id"))

    def everywhere(self, *tags: str) -> list[Element]:
        """Return the elements with these tags in all the stories, in order."""
        return [element for story in self.stories() for element in story.root.iter(*tags)]


def next_id(elements: Iterable[Element], attribute: str) -> int:
    taken = (element.get(attribute, "") for element in elements)
    return 1 + max((int(number) for number in taken if number.isdecimal()), default=0)


def thread_id(comment: Element) -> str:
    """Return the id by which replies and the resolved state know a comment, which is that of its last paragraph."""
    return next((attribute(paragraph, "paraId") for paragraph in reversed(comment.findall(f"{W}p"))), "")
