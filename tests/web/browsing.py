"""What a visitor does on a page."""


def link(scope, name):
    return scope.get_by_role("link", name=name).first


def copied(page, lines):
    """What lands on the clipboard when these lines are selected and copied."""
    page.context.grant_permissions(["clipboard-read"])
    lines.evaluate_all(
        """lines => {
            const last = lines.at(-1).lastChild;
            getSelection().setBaseAndExtent(lines[0].lastChild, 0, last, last.childNodes.length);
        }"""
    )
    page.keyboard.press("ControlOrMeta+c")
    return page.evaluate("navigator.clipboard.readText()").splitlines()


def assert_fits_a_phone(page, address):
    """With everything unfolded, neither the page nor a table scrolls sideways."""
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(address)
    page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360, address
    # Each column of a config is as important as the next, so that table does scroll.
    too_wide = page.locator(".scroll:not([aria-label='Autotune configs'])").evaluate_all(
        "all => all.filter(one => one.scrollWidth > one.clientWidth).map(one => one.ariaLabel)"
    )
    assert too_wide == [], address
