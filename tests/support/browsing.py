from playwright.sync_api import expect


def visit(page, ws, view):
    page.goto(f"{(ws / 'results/report/index.html').as_uri()}#/{view}")
    expect(page.locator("main")).to_have_attribute("data-shown", f"#/{view}")
    expect(page.locator("h1")).not_to_have_text("Not found")
