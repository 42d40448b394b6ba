"""The page's frame, in a real browser."""


def test_the_token_leaves_the_address_and_survives_a_reload_and_a_spent_address(page, server):
    invitation = server.invite()
    page.goto(invitation)
    page.wait_for_url("**/#/inbox")
    with page.expect_event("load"):
        page.evaluate("address => (location.href = address)", invitation)
    page.locator(".where", has_text="project").wait_for()
    assert server.token not in page.url


def test_without_the_token_the_page_says_what_to_open(page, server):
    page.goto(server.address.partition("#")[0])
    assert "has printed" in page.locator(".empty").inner_text()


def test_from_a_file_the_board_says_that_it_needs_the_server(page, file_url):
    page.goto(file_url + "#/runs")
    assert "maestro ui" in page.locator(".view-runs").inner_text()
