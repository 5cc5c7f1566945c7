"""What a page hides: panels that a click opens are read, and other text is named as unread."""

from selectolax.lexbor import LexborHTMLParser

from periscope.documents.readers.html.styles import HIDDEN, UNSEEN, is_visible


def open_panels(page: LexborHTMLParser) -> None:
    """Show each tab's panel, and whatever a button says that it controls."""
    buttons = page.css("[aria-controls]")
    ids = {name for node in buttons for name in (node.attributes["aria-controls"] or "").split()}
    for node in page.css("[hidden], [style]"):
        attributes = node.attributes
        if attributes.get("role") == "tabpanel" or attributes.get("id") in ids:
            node.attrs["style"] = HIDDEN.sub("", attributes.get("style") or "")
            if "hidden" in attributes:
                del node.attrs["hidden"]


def hides_text(page: LexborHTMLParser) -> bool:
    """Whether any words are only in hidden elements. A menu's copy for phones is not."""
    if not page.root or all(map(is_visible, page.css("[hidden], [style]"))):
        return False
    shown, hidden = set[str](), set[str]()
    stack = [(page.root, shown)]
    while stack:
        node, texts = stack.pop()
        if node.is_text_node:
            texts.add(" ".join((node.text_content or "").split()))
        elif node.is_element_node and node.tag not in UNSEEN:
            texts = texts if is_visible(node) else hidden
            if texts is shown or node.tag != "svg":  # a hidden one is a store of icons
                stack += [(child, texts) for child in node.iter(include_text=True)]
    return any(letter.isalnum() for text in hidden - shown for letter in text)
