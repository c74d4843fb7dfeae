"""Finds a page's content, and removes what surrounds it: menus, banners, footers and visitors' comments.

A name alone is no proof. A section called `menu` may be a café's menu, and one called `cookies` a policy.
"""

import re

from ...document import Reading
from . import elements
from .elements import HEADINGS, Element

LONGEST_WIDGET = 300  # characters

_ROLES = {"navigation", "banner", "contentinfo", "search", "menu", "menubar", "toolbar"}
_CONTAINERS = {"div", "section", "aside", "article", "header", "footer", "ul", "ol", "li", "form", "p", "dialog"}
_COMMENTS = re.compile(
    r"(?:(?:article|post|page|entry|user|visitor|reader|blog|wp-block|fb|js|customer|product|shopify|spr|yotpo|jdgm)-)*"
    r"(?:comments?|reviews|replies|discussions?|kommentare|commentaires|comentarios)"
    r"(?:-?(?:list|area|section|body|container|wrapper|wrap|thread|content|block|item|text|form|template|widget))*"
    r"|(?:(?:spr|yotpo|jdgm|stamped|customer|product|user)-)?review(?:-(?:list|body|item|text|content|widget))?"
    r"|respond|(?:disqus|giscus|utterances|commento|isso|discourse-comm|jdgm-rev|mso-comment|msocom).*"
)
_COMMENTS_HEADING = re.compile(
    r"(?i)\d+ (?:comments?|replies|responses|thoughts on .*|kommentare|commentaires|comentarios)"
    r"|comments \(\d+\)|leave a (?:comment|reply)|(?:user|reader|visitor)s?'? comments"
)
_OF_A_COMMENT = re.compile(r"author|avatar|comment|reply|user|posted|date")
_NAVIGATION = re.compile(
    r"(?:^|-)(?:nav|navbar|navigation|menu|sidebar|sidenav|breadcrumbs?|toc|table-of-contents|pagination|pager|header"
    r"|related|relatives|recent|share|sharing|social|skip|tags|toolbar|topbar|prev-next|edit|footer)(?:-|$)"
)
_FOOTER = re.compile(r"(?:(?:site|page|main|global)-)?(?:footer|copyright|colophon)")
_CONSENT = re.compile(r"cookie|consent|gdpr|onetrust")
_NOTICE = re.compile(r"banner|bar|popup|modal|notice|consent|overlay|dialog")
_WIDGET = re.compile(
    r"votes?\b|feedback|helpful|newsletter|subscribe|more-questions|return-to-top|article-(?:author|meta)"
)
_WIDGET_TEXT = re.compile(
    r"(?i)(?:was|is) this (?:\w+ )?(?:helpful|useful)|did this answer your question|articles in this section"
)


def content_of(page: Element, reading: Reading) -> Element:
    """Return the element that holds the page's own text, with all else removed from it."""
    content = _main_part(page)
    for mark in page.xpath("//a[starts-with(@href, '#cmnt') or starts-with(@href, '#_msocom')]"):
        is_a_comment = mark.get("href").startswith("#cmnt_ref")  # in Google Docs it starts with a link back
        elements.remove(next(mark.iterancestors("div"), mark) if is_a_comment else mark)
        reading.note("has reviewers' comments, which were left out.")
    _clean(list(content), content.tag in ("body", "html"), reading)
    _add_what_is_beside(content, reading)
    return content


def _clean(parts: list[Element], is_outside: bool, reading: Reading) -> None:
    waiting = [(part, is_outside) for part in parts]
    while waiting:
        element, is_outside = waiting.pop()
        if element.tag in elements.CODE:
            continue
        if _is_comments(element):
            reading.note(f"has visitors' comments in {elements.described(element)}, which were left out.")
            elements.remove(element)
        elif element.tag in HEADINGS[1:] and _COMMENTS_HEADING.fullmatch(elements.text_of(element)):
            reading.note("has visitors' comments under a heading, which were left out.")
            _remove_section(element)
        elif _is_furniture(element, is_outside):
            elements.remove(element)
            element.set(elements.HAD_TEXT, "")
        else:
            stays_outside = is_outside and element.tag not in ("article", "section", "blockquote", "figure")
            waiting += [(child, stays_outside) for child in element]


def _add_what_is_beside(main: Element, reading: Reading) -> None:
    """Move the notices and the sections that stand outside the main part into it, and report any other prose there."""
    levels = [each for each in [main, *main.iterancestors()] if each.tag not in ("body", "html")]
    before = [sibling for level in levels for sibling in level.itersiblings(preceding=True)]
    after = [sibling for level in levels for sibling in level.itersiblings()]
    _clean(before + after, True, reading)
    for part in before + after:
        has_prose = any(len(elements.text_of(each)) > 1 for each in part.iter("p", "details", "dd"))
        is_a_section = has_prose and part.tag != "aside" and elements.first_heading(part) is not None
        is_a_notice = part.get("role") == "alert" or (_has_the_title(part) and not _has_the_title(main))
        if (is_a_section or is_a_notice) and not _is_mostly_links(part):
            part.tail = None
            if part in before:
                part.tail, main.text = main.text, None
            main.insert(0 if part in before else len(main), part)
        elif has_prose and not _is_mostly_links(part):
            reading.note(f"has text outside its main part, in {elements.described(part)}, which was left out.")


def _main_part(page: Element) -> Element:
    body = page if page.find("body") is None else page.find("body")
    marked = [part for part in page.xpath("//main[not(@hidden)] | //*[@role='main']") if elements.text_of(part)]
    articles = page.xpath("//article")
    if marked and all(part is marked[0] or marked[0] in part.iterancestors() for part in marked):
        return marked[0]
    if len(articles) == 1 and _has_the_title(articles[0]):
        return articles[0]
    return body


def _has_the_title(element: Element) -> bool:
    return element.find(".//h1") is not None


def _is_comments(element: Element) -> bool:
    if element.tag not in _CONTAINERS:
        return False
    is_marked = re.search(r"schema\.org/(?:User)?(?:Comment|Review)", element.get("itemtype", ""))
    if is_marked or elements.has_class(element, _COMMENTS):
        return not _has_the_title(element)
    is_named = any(map(_COMMENTS.fullmatch, elements.names_of(element)))
    return is_named and not _has_the_title(element) and not _is_about_comments(element)


def _is_about_comments(element: Element) -> bool:
    """Whether a section has its id only from its heading, as in a manual: prose follows, and nobody has signed it."""
    tags = [child.tag for child in element if elements.text_of(child)]
    is_signed = any(
        each.tag in ("time", "form", "textarea") or _OF_A_COMMENT.search(each.get("class", ""))
        for each in element.iterdescendants()
        if each.tag != "span" or next(each.iterancestors(*elements.CODE), None) is None
    )
    return tags[1:2] == ["p"] and tags[0] in HEADINGS and not is_signed


def _remove_section(heading: Element) -> None:
    for sibling in heading.itersiblings():
        if sibling.tag in HEADINGS and sibling.tag <= heading.tag:
            break
        elements.remove(sibling)
    elements.remove(heading)


def _is_furniture(element: Element, is_outside: bool) -> bool:
    """`is_outside` is true if nothing around the element says that it is content."""
    names = " ".join(elements.names_of(element))
    is_a_menu = element.tag == "nav" and (element.find("p") is None or _is_mostly_links(element))
    is_marked = is_a_menu or element.get("role") in _ROLES
    if not (is_marked or element.tag in _CONTAINERS) or _holds_tabs(element, is_marked or "nav" in names):
        return False
    is_frame = element.tag in ("header", "footer", "aside", "dialog") or element.get("role") == "dialog"
    is_footer = element.tag == "footer" or any(map(_FOOTER.fullmatch, names.split()))
    is_navigation = any(map(_NAVIGATION.search, names.split()))
    is_consent = bool(_CONSENT.search(names))
    is_widget = bool(_WIDGET.search(names))
    if not (is_marked or is_frame or is_footer or is_navigation or is_consent or is_widget):
        return _is_a_vote(element)
    if _has_the_title(element):
        return False
    text = elements.text_of(element)
    if is_marked or (is_outside and element.tag in ("header", "footer")):
        return True
    if is_consent and _is_a_consent_banner(element, names):
        return True
    if len(text) < LONGEST_WIDGET and (_WIDGET_TEXT.search(text) or (is_widget and _is_unlike_a_section(element))):
        return True
    if is_footer and ("©" in text or "copyright" in text.lower() or is_outside) and _is_unlike_a_section(element):
        return True
    return _is_mostly_links(element) and not _folds(element)


def _is_a_vote(element: Element) -> bool:
    text = elements.text_of(element) if len(element) < 5 else ""
    return len(text) < 80 and bool(_WIDGET_TEXT.match(text))


def _holds_tabs(element: Element, may: bool) -> bool:
    tabs = ".//*[@role='tab' or @data-toggle='tab' or @data-bs-toggle='tab']"
    return may and bool(element.xpath(tabs))


def _folds(element: Element) -> bool:
    """Whether it is the header of something that unfolds, which may be nothing but a link."""
    return bool(element.xpath(".//*[@data-toggle='collapse' or @data-bs-toggle='collapse' or @aria-controls]")) and (
        len(element.findall(".//a")) == 1
    )


def _is_unlike_a_section(element: Element) -> bool:
    has_controls = next(element.iter("button", "input"), None) is not None
    return elements.first_heading(element) is None or has_controls


def _is_a_consent_banner(element: Element, names: str) -> bool:
    buttons = " ".join(map(elements.text_of, element.iter("button", "a"))).lower()
    asks = re.search(r"\b(?:accept|agree|allow|got it|ok|akzeptieren|accepter|aceptar)\b", buttons)
    return bool(asks) or (bool(_NOTICE.search(names)) and elements.first_heading(element) is None)


def _is_mostly_links(element: Element) -> bool:
    def length(parts: list[Element]) -> int:
        return sum(len(re.sub(r"\W", "", part.text_content())) for part in parts)

    in_links = length(element.xpath(".//a[@href][not(ancestor::h2 or ancestor::h3)]"))
    in_headings = length(list(element.iter(*HEADINGS)))
    return in_links > 0 and in_links >= 0.7 * (length([element]) - in_headings)
