"""Chromium on the pages for logging in, administrators and API keys."""

from playwright.sync_api import expect

from tests.support.web import PASSWORD, PHONE, Client, looks_right, press, sees


def test_a_password_is_typed_twice_and_needs_the_current_one(serve, open_admin):
    page = open_admin(serve(), "/password")
    page.get_by_label("Current password").fill("not the password")
    page.get_by_label("New password").fill("another long one")
    page.get_by_label("The same again").fill("another long 0ne")
    expect(page.get_by_label("The same again")).to_have_js_property(
        "validationMessage", "The two do not match."
    )
    page.get_by_label("The same again").fill("another long one")
    press(page, "Change password")
    sees(page, "That is not your current password.")
    page.get_by_label("Current password").fill(PASSWORD)
    press(page, "Change password")
    sees(page, "Log in with the new one")
    looks_right(page, "login")
    page.get_by_label("Password").fill("another long one")
    press(page, "Log in")
    press(page, "Log out")
    expect(page.get_by_role("heading", name="Log in")).to_be_visible()


def test_a_receptionist_and_a_key_are_added_and_removed(serve, open_admin, open_page):
    running = serve()
    page = open_admin(running, "/administrators")
    page.get_by_label("Name").fill("Front desk")
    page.locator("#add").get_by_label("Password").fill(PASSWORD)
    page.get_by_label("The same again").fill(PASSWORD)
    press(page, "Add administrator")
    sees(page, "Front desk can log in now.")
    expect(page.get_by_label("Name")).to_have_value("")
    press(page, "Remove: admin", confirm=True)
    sees(page, "is the last administrator who may do everything")

    desk = open_page(f"{running.url}/admin/keys", PHONE)
    desk.get_by_label("Name").fill("front desk")
    desk.get_by_label("Password").fill(PASSWORD)
    press(desk, "Log in")
    sees(desk, "Not for your role")
    press(desk, "Menu")
    expect(desk.get_by_role("link", name="Log", exact=True)).to_be_visible()
    expect(desk.get_by_role("link", name="Settings")).to_have_count(0)
    press(page, "Remove: Front desk", confirm=True)
    expect(desk.get_by_role("heading", name="Log in")).to_be_visible()

    press(page, "Menu")
    press(page, "API keys")
    page.get_by_label("What it is for").fill("Membership feed")
    press(page, "Make key")
    sees(page, "never shown again")
    looks_right(page, "keys")
    feed = Client(running.port, page.inner_text("code"))
    assert feed("POST", "/api/people", {"name": "No photo"})[0] == 200
    press(page, "Revoke: Membership feed", confirm=True)
    sees(page, "There are no keys.")
    assert feed("GET", "/api/people")[0] == 401
