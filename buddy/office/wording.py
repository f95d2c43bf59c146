"""The words that a reading adds to a document's own: English for the model, and the user's language for a preview."""

from buddy.text.i18n import later, tr

_USERS_NAMES = {
    "chart": later("Chart"),
    "image": later("Picture"),
    "Text box": later("Text box"),
    "Header": later("Header"),
    "Footer": later("Footer"),
    "Notes": later("Speaker notes"),
    "inserted": later("inserted"),
    "deleted": later("deleted"),
}


class Wording:
    def name(self, name: str) -> str:
        """Return the word for a marker or a label."""
        return name

    def change(self, kind: str, author: str) -> str:
        """Return the name of a tracked change, whose kind is "inserted" or "deleted"."""
        return f"{kind} by {author}" if author else kind

    def slide(self, number: int, hidden: bool) -> str:
        return f"Slide {number}{' (hidden)' * hidden}"


class UsersWording(Wording):
    def name(self, name: str) -> str:
        return tr(_USERS_NAMES[name]) if name in _USERS_NAMES else name

    def change(self, kind: str, author: str) -> str:
        return f"{self.name(kind)} ({author})" if author else self.name(kind)

    def slide(self, number: int, hidden: bool) -> str:
        name = tr("Slide {number}", number=number)
        return tr("{name} (hidden)", name=name) if hidden else name


FOR_MODEL, FOR_USER = Wording(), UsersWording()
