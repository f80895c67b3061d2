from playwright.sync_api import expect


def visit(page, ws, view):
    page.goto(f"{(ws / 'results/report/index.html').as_uri()}#/{view}")
    expect(page.locator("main")).to_have_attribute("data-shown", f"#/{view}")
    expect(page.locator("h1")).not_to_have_text("Not found")


def settled(page):
    """Waits for the view of the present address, which must fit the screen's width."""
    page.wait_for_function("() => document.querySelector('main').dataset.shown === location.hash")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url


def follow(page, link):
    link.click()
    settled(page)


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)
    settled(page)


def go_back(page):
    page.go_back()
    settled(page)


def is_phone(page):
    return page.viewport_size["width"] < 760


def open_diff(page, ws, *revisions):
    ws.benchtrail("diff", *revisions, "--html", "diff.html")
    page.goto((ws / "diff.html").as_uri())
